import {
  type AssistantPart,
  type Message,
  type Prompt,
  type ProviderSpec,
  textOf,
  toolCallsOf,
  type UserPart,
} from '@tenon/contracts';
import type OpenAI from 'openai';
import type { Target } from '../providers/catalogue.ts';
import type { ProviderRequest } from './protocol.ts';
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
  const path = url.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '');
  url.pathname = `${path || '/v1'}/${endpoint}`;
  return url;
}

export function openAiRequest({ provider, id, ref }: Target, prompt: Prompt): ProviderRequest {
  const url = openAiUrl(provider.base_url, 'chat/completions');
  const profile = provider.profile ?? profileOfHost[url.hostname] ?? 'generic';
  const validId = profile === 'mistral' ? /^[A-Za-z0-9]{9}$/ : /^[\w.:-]{1,40}$/;
  const messages = replayFor(ref, prompt, validId).flatMap((message) => toWire(message, profile));
  if (prompt.system) messages.unshift({ role: 'system', content: prompt.system });

  const body: OpenAI.ChatCompletionCreateParamsStreaming = {
    model: id,
    messages,
    stream: true,
    // Mistral reports usage unasked.
    ...(profile !== 'mistral' && { stream_options: { include_usage: true } }),
    [profile === 'openai' ? 'max_completion_tokens' : 'max_tokens']: prompt.max_output_tokens,
    ...(prompt.tools.length > 0 && {
      tools: prompt.tools.map((tool) => ({ type: 'function', function: { ...tool } })),
    }),
  };
  return {
    url,
    headers: provider.api_key ? { authorization: `Bearer ${provider.api_key.trim()}` } : {},
    body,
  };
}

function toWire(message: Message, profile: Profile): WireMessage[] {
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

function userMessage(parts: UserPart[]): WireMessage {
  if (parts.length === 1 && parts[0]?.type === 'text') return { role: 'user', content: parts[0].text };
  const content = parts.map((part): OpenAI.ChatCompletionContentPart =>
    part.type === 'text'
      ? part
      : { type: 'image_url', image_url: { url: `data:${part.media_type};base64,${part.data}` } },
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
  const reasoning = parts.find((part) => part.type === 'reasoning');
  if (profile === 'deepseek') return { reasoning_content: reasoning?.text ?? '' };
  const field = reasoning?.opaque?.field;
  return typeof field === 'string' ? { [field]: reasoning?.text } : {};
}
