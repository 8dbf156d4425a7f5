import type Anthropic from '@anthropic-ai/sdk';
import type {
  AssistantPart,
  ImageUrlPart,
  ModelSpec,
  Prompt,
  PromptOptions,
  RawMessage,
  UserPart,
} from '@tenon/contracts';
import type { Target } from '../providers/catalogue.ts';
import { extraFields, headersFor, thinkingFor } from './extras.ts';
import type { ChatRequest, RequestTerms } from './protocol.ts';
import { replayFor, resultText } from './replay.ts';

interface Turn {
  role: 'user' | 'assistant';
  content: Anthropic.ContentBlockParam[];
}

const searchTool = { type: 'web_search_20250305', name: 'web_search', max_uses: 5 } as const;
const leastThinking = 1024;
const defaultThinking = 4096;
/** The protocol takes only a schema, so any JSON has to be asked for in words. */
const askForJson = 'Answer with one JSON object and nothing else.';

/** The base may be given with or without `/v1`. */
function anthropicUrl(base: string): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/+$/, '').replace(/\/v1(\/messages)?$/, '')}/v1/messages`;
  return url;
}

export function anthropicRequest(
  target: Target,
  prompt: Prompt<RawMessage>,
  { outputCap, asked }: RequestTerms,
): ChatRequest {
  const { provider, spec, id, ref, offered } = target;
  const { passthrough } = prompt;
  const verbatim = passthrough?.verbatim;
  const messages = alternate(replayFor(ref, prompt, /^[\w-]{1,64}$/, asked).map(toTurn));
  const system = [prompt.system, prompt.response_format?.type === 'json_object' ? askForJson : ''].flatMap(
    (text) => userBlocks({ type: 'text', text }),
  );
  const given = (verbatim?.tools as Anthropic.Tool[] | undefined) ?? prompt.tools.map(toTool);
  const tools = spec.search ? [...given.filter(({ name }) => name !== searchTool.name), searchTool] : given;

  // A request may have four markers, so a client that could have set its own gets none of these.
  const clientCaches =
    verbatim?.messages ?? verbatim?.system ?? verbatim?.tools ?? passthrough?.fields?.cache_control;
  if (spec.prompt_caching !== false && !clientCaches) {
    markForCache(system);
    markForCache(messages.findLast(({ role }) => role === 'user')?.content ?? []);
  }

  const body = {
    ...options(spec, prompt, outputCap, tools.length > 0),
    ...extraFields(target, passthrough),
    model: id,
    max_tokens: outputCap,
    stream: true,
    system: verbatim?.system ?? (system.length > 0 ? system : undefined),
    ...(tools.length > 0 && { tools }),
    messages: verbatim?.messages ?? messages,
  };
  const beta = offered ? undefined : passthrough?.headers?.['anthropic-beta'];
  const headers = headersFor(target, {
    'anthropic-version': '2023-06-01',
    ...(beta && { 'anthropic-beta': beta }),
  });
  const searches = spec.search ? searchTool.max_uses : 0;
  return { url: anthropicUrl(provider.base_url), headers, body, outputCap, searches, passed: passthrough };
}

function toTool({ parameters, ...tool }: Prompt['tools'][number]): Anthropic.Tool {
  return { ...tool, input_schema: { ...parameters, type: 'object' } };
}

/** Everything up to a marked block is cached. */
function markForCache(blocks: object[]): void {
  const last = blocks.pop();
  if (last) blocks.push({ ...last, cache_control: { type: 'ephemeral' } });
}

function options(spec: ModelSpec, prompt: PromptOptions, outputCap: number, hasTools: boolean): object {
  const { temperature, top_p, stop, response_format } = prompt;
  const thinking = thinkingConfig(spec, prompt, outputCap);
  const wanted = prompt.reasoning_effort ?? spec.reasoning_effort;
  const effort = wanted === 'none' || wanted === 'minimal' ? 'low' : wanted;
  const format: Anthropic.JSONOutputFormat | undefined =
    response_format?.type === 'json_schema'
      ? { type: 'json_schema', schema: response_format.schema }
      : undefined;
  const thinks = thinking && thinking.type !== 'disabled';
  return {
    // Sampling cannot be changed while the model thinks, and this protocol's temperatures end at 1.
    ...(!thinks && { temperature: temperature && Math.min(temperature, 1), top_p }),
    stop_sequences: stop,
    thinking,
    tool_choice: hasTools ? toolChoice(prompt) : undefined,
    ...((effort || format) && { output_config: { effort, format } satisfies Anthropic.OutputConfig }),
  };
}

/** A budget must be at least 1024, and under the output cap, of which the answer needs a share. */
function thinkingConfig(
  spec: ModelSpec,
  prompt: PromptOptions,
  outputCap: number,
): Anthropic.ThinkingConfigParam | undefined {
  const thinking = thinkingFor(spec, prompt);
  if (thinking === undefined) return undefined;
  if (thinking === 'adaptive') return { type: 'adaptive' };
  if (thinking === false || outputCap <= leastThinking) return { type: 'disabled' };
  const wanted = thinking === true ? Math.min(defaultThinking, outputCap >> 1) : thinking;
  const fitting = wanted < outputCap ? wanted : Math.floor(outputCap * 0.75);
  return { type: 'enabled', budget_tokens: Math.max(fitting, leastThinking) };
}

function toolChoice({
  tool_choice: choice,
  parallel_tool_calls,
}: PromptOptions): Anthropic.ToolChoice | undefined {
  if (choice === 'none') return { type: 'none' };
  const serial = parallel_tool_calls === false && { disable_parallel_tool_use: true };
  if (typeof choice === 'object') return { type: 'tool', name: choice.name, ...serial };
  if (choice === 'required') return { type: 'any', ...serial };
  return choice || serial ? { type: 'auto', ...serial } : undefined;
}

/** Joins neighbouring turns of one role, such as tool results and the input that steered the run. */
function alternate(turns: Turn[]): Turn[] {
  const joined: Turn[] = [];
  for (const turn of turns) {
    const last = joined.at(-1);
    if (last?.role === turn.role) last.content.push(...turn.content);
    else joined.push(turn);
  }
  return joined;
}

function toTurn(message: RawMessage): Turn {
  if (message.role === 'user') return { role: 'user', content: message.parts.flatMap(userBlocks) };
  if (message.role === 'assistant')
    return { role: 'assistant', content: message.parts.flatMap(assistantBlocks) };
  const content = message.results.map((result): Anthropic.ToolResultBlockParam => ({
    type: 'tool_result',
    tool_use_id: result.call_id,
    content: [{ type: 'text', text: resultText(result) }, ...(result.images ?? []).flatMap(userBlocks)],
    ...(result.status !== 'ok' && { is_error: true }),
  }));
  return { role: 'user', content };
}

function userBlocks(part: UserPart | ImageUrlPart): (Anthropic.TextBlockParam | Anthropic.ImageBlockParam)[] {
  if (part.type === 'text') return part.text.trim() === '' ? [] : [{ type: 'text', text: part.text }];
  if (part.type === 'image_url') return [{ type: 'image', source: { type: 'url', url: part.url } }];
  return [{ type: 'image', source: { type: 'base64', media_type: part.media_type, data: part.data } }];
}

function assistantBlocks(part: AssistantPart): Anthropic.ContentBlockParam[] {
  switch (part.type) {
    case 'text':
      return [{ type: 'text', text: part.text, ...part.opaque }];
    case 'reasoning': {
      const signature = part.opaque?.signature;
      return typeof signature === 'string' ? [{ type: 'thinking', thinking: part.text, signature }] : [];
    }
    case 'tool_call':
      return [{ type: 'tool_use', id: part.call_id, name: part.name, input: part.input }];
    case 'opaque':
      return [part.opaque as unknown as Anthropic.ContentBlockParam];
  }
}
