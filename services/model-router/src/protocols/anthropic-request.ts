import type Anthropic from '@anthropic-ai/sdk';
import type { AssistantPart, Message, Prompt, UserPart } from '@tenon/contracts';
import type { Target } from '../providers/catalogue.ts';
import type { ProviderRequest } from './protocol.ts';
import { replayFor, resultText } from './replay.ts';

interface Turn {
  role: 'user' | 'assistant';
  content: Anthropic.ContentBlockParam[];
}

/** The base may be given with or without `/v1`. */
export function anthropicUrl(base: string): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/+$/, '').replace(/\/v1(\/messages)?$/, '')}/v1/messages`;
  return url;
}

export function anthropicRequest({ provider, id, ref }: Target, prompt: Prompt): ProviderRequest {
  const body: Anthropic.MessageCreateParamsStreaming = {
    model: id,
    max_tokens: prompt.max_output_tokens ?? 8192,
    stream: true,
    ...(prompt.system && { system: prompt.system }),
    ...(prompt.tools.length > 0 && {
      tools: prompt.tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: { ...parameters, type: 'object' },
      })),
    }),
    messages: alternate(replayFor(ref, prompt, /^[\w-]{1,64}$/).map(toTurn)),
  };
  const headers = {
    'anthropic-version': '2023-06-01',
    ...(provider.api_key && { 'x-api-key': provider.api_key.trim() }),
  };
  return { url: anthropicUrl(provider.base_url), headers, body };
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

function toTurn(message: Message): Turn {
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

function userBlocks(part: UserPart): (Anthropic.TextBlockParam | Anthropic.ImageBlockParam)[] {
  if (part.type === 'text') return part.text.trim() === '' ? [] : [{ type: 'text', text: part.text }];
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
