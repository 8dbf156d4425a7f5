import {
  type AssistantPart,
  type ImageUrlPart,
  type Prompt,
  type PromptOptions,
  type ProviderSpec,
  type RawMessage,
  textOf,
  toolCallsOf,
  type UserPart,
} from '@tenon/contracts';
import type OpenAI from 'openai';
import type { Target } from '../providers/catalogue.ts';
import { extraFields, headersFor, thinkingFor } from './extras.ts';
import type { ChatRequest, RequestTerms } from './protocol.ts';
import { replayFor, resultText } from './replay.ts';

type Profile = NonNullable<ProviderSpec['profile']>;
type WireMessage = OpenAI.ChatCompletionMessageParam;

const profileOfHost: Record<string, Profile> = {
  'api.openai.com': 'openai',
  'api.deepseek.com': 'deepseek',
  'api.mistral.ai': 'mistral',
  'generativelanguage.googleapis.com': 'gemini',
};

/** Gemini refuses a call without a signature, and documents this value for one that it did not make. */
const foreignCall = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

/** Bases end in many ways, so a given path is kept, and only a bare host gets `/v1`. */
export function openAiUrl(base: string, endpoint: string): URL {
  const url = new URL(base);
  const path = url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|embeddings)$/, '');
  url.pathname = `${path || '/v1'}/${endpoint}`;
  return url;
}

export function openAiRequest(
  target: Target,
  prompt: Prompt<RawMessage>,
  { outputCap, asked }: RequestTerms,
): ChatRequest {
  const { provider, spec, id, ref } = target;
  const { passthrough } = prompt;
  const url = openAiUrl(provider.base_url, 'chat/completions');
  const profile = provider.profile ?? profileOfHost[url.hostname] ?? 'generic';
  const validId = profile === 'mistral' ? /^[A-Za-z0-9]{9}$/ : /^[\w.:-]{1,40}$/;
  const messages = replayFor(ref, prompt, validId, asked).flatMap((message) => toWire(message, profile));
  if (prompt.system) messages.unshift({ role: 'system', content: prompt.system });
  const tools =
    passthrough?.verbatim?.tools ?? prompt.tools.map((tool) => ({ type: 'function', function: tool }));

  const body = {
    ...options(prompt, tools.length > 0),
    ...reasoning(target, prompt, profile),
    ...(spec.search && (profile === 'openai' ? { web_search_options: {} } : { enable_search: true })),
    ...extraFields(target, passthrough),
    model: id,
    messages: passthrough?.verbatim?.messages ?? messages,
    stream: true,
    // Mistral reports usage unasked.
    ...(profile !== 'mistral' && { stream_options: { include_usage: true } }),
    [profile === 'openai' ? 'max_completion_tokens' : 'max_tokens']: outputCap,
    ...(tools.length > 0 && { tools }),
  };
  // These servers count thinking apart from the output cap, so a budget needs it capped too.
  const sent: Record<string, unknown> = body;
  if (sent.enable_thinking && !(typeof sent.thinking_budget === 'number' && sent.thinking_budget > 0))
    sent.thinking_budget = outputCap;
  return {
    url,
    headers: headersFor(target),
    body,
    outputCap,
    searches: spec.search ? 1 : 0,
    passed: passthrough,
  };
}

function options(prompt: PromptOptions, hasTools: boolean): Partial<OpenAI.ChatCompletionCreateParams> {
  const {
    temperature,
    top_p,
    top_logprobs,
    stop,
    tool_choice: choice,
    parallel_tool_calls,
    response_format: format,
  } = prompt;
  const tool_choice = typeof choice === 'object' ? ({ type: 'function', function: choice } as const) : choice;
  const own = {
    temperature,
    top_p,
    stop,
    ...(top_logprobs && { logprobs: true, top_logprobs }),
    ...(hasTools && { tool_choice, parallel_tool_calls }),
  };
  if (format?.type !== 'json_schema') return { ...own, response_format: format };
  const { type, name = 'answer', ...schema } = format;
  return { ...own, response_format: { type, json_schema: { name, ...schema } } };
}

/** OpenAI's protocol has only an effort. Each dialect has added a switch of its own. */
function reasoning({ spec }: Target, prompt: PromptOptions, profile: Profile): object {
  const thinking = thinkingFor(spec, prompt);
  const reasoning_effort =
    prompt.reasoning_effort ?? (thinking === false ? undefined : spec.reasoning_effort);
  if (thinking === undefined) return { reasoning_effort };
  if (profile === 'deepseek')
    return { reasoning_effort, thinking: { type: thinking ? 'enabled' : 'disabled' } };
  if (profile !== 'generic') {
    // A client's "off" may reach a model that has no reasoning, and refuses the field.
    const reasons = spec.thinking !== undefined || spec.reasoning_effort !== undefined;
    return { reasoning_effort: reasoning_effort ?? (!thinking && reasons ? 'none' : undefined) };
  }
  const thinking_budget = typeof thinking === 'number' ? thinking : undefined;
  return { reasoning_effort, enable_thinking: thinking !== false, thinking_budget };
}

function toWire(message: RawMessage, profile: Profile): WireMessage[] {
  if (message.role === 'user') return [userMessage(message.parts)];
  if (message.role === 'assistant') return [assistantMessage(message.parts, profile)];

  const results = message.results.map((result): WireMessage => ({
    role: 'tool',
    tool_call_id: result.call_id,
    content: resultText(result),
  }));
  // A tool message can hold only text, so its images follow in a user turn.
  const images = message.results.flatMap((result) => result.images ?? []);
  if (images.length === 0) return results;
  return [
    ...results,
    userMessage([{ type: 'text', text: 'The images from those tool results:' }, ...images]),
  ];
}

function userMessage(parts: (UserPart | ImageUrlPart)[]): WireMessage {
  if (parts.length === 1 && parts[0]?.type === 'text') return { role: 'user', content: parts[0].text };
  const content = parts.map((part): OpenAI.ChatCompletionContentPart =>
    part.type === 'text'
      ? part
      : {
          type: 'image_url',
          image_url: {
            url: part.type === 'image' ? `data:${part.media_type};base64,${part.data}` : part.url,
          },
        },
  );
  return { role: 'user', content };
}

function assistantMessage(parts: AssistantPart[], profile: Profile): WireMessage {
  const calls = toolCallsOf(parts).map((call, index) => ({
    id: call.call_id,
    type: 'function' as const,
    function: { name: call.name, arguments: JSON.stringify(call.input) },
    ...(call.opaque ?? (profile === 'gemini' && index === 0 && foreignCall)),
  }));
  return {
    role: 'assistant',
    content: textOf(parts) || null,
    ...reasoningEcho(parts, profile),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Reasoning goes back under the name that it came with. DeepSeek wants the field on every message. */
function reasoningEcho(parts: AssistantPart[], profile: Profile): object {
  const thought = parts.find((part) => part.type === 'reasoning');
  if (profile === 'deepseek') return { reasoning_content: thought?.text ?? '' };
  const field = thought?.opaque?.field;
  return typeof field === 'string' ? { [field]: thought?.text } : {};
}
