import { randomUUID } from 'node:crypto';
import type { Json } from '../json.ts';
import {
  argumentFragments,
  chunksOf,
  defaultUsage,
  toolNamePattern,
  type Vendor,
  type WireFormat,
} from './script.ts';

function textsOf({ content }: Json): string[] {
  if (typeof content === 'string') return [content];
  return (content ?? []).filter((part: Json) => part.type === 'text').map((part: Json) => part.text);
}

function objectionToAssistant(message: Json, body: Json, vendor?: Vendor): string | undefined {
  if (!message.content && !message.tool_calls?.length)
    return 'an assistant message needs content or tool_calls';
  if (vendor === 'deepseek' && body.tools && message.reasoning_content === undefined) {
    return 'reasoning_content must be passed back in thinking mode';
  }
  if (
    vendor === 'gemini' &&
    message.tool_calls &&
    !message.tool_calls[0].extra_content?.google?.thought_signature
  ) {
    return 'the function call is missing a thought_signature';
  }
  for (const call of message.tool_calls ?? []) {
    if (!toolNamePattern.test(call.function.name)) return `invalid function name ${call.function.name}`;
    if (vendor === 'mistral' && !/^[a-z0-9]{9}$/i.test(call.id))
      return `tool call id ${call.id} must be 9 letters or digits`;
    try {
      JSON.parse(call.function.arguments);
    } catch {
      return 'tool call arguments must be valid JSON';
    }
  }
  return undefined;
}

export const openAiFormat: WireFormat = {
  read({ messages, tools = [] }) {
    const after = (role: string): Json[] =>
      messages.slice(messages.findLastIndex((message: Json) => message.role === role) + 1);
    const of = (list: Json[], role: string): Json[] => list.filter((message) => message.role === role);
    return {
      system: of(messages, 'system').flatMap(textsOf).join('\n'),
      userTexts: of(messages, 'user').flatMap(textsOf),
      results: of(after('assistant'), 'tool').flatMap(textsOf),
      step: of(after('user'), 'assistant').length,
      tools: tools.map((tool: Json) => tool.function.name),
    };
  },

  objection(body, vendor) {
    if (!body.model || !body.messages?.length) return 'model and messages are required';
    if (body.tools?.length === 0) return 'tools must not be an empty array';
    const badTool = body.tools?.find((tool: Json) => !toolNamePattern.test(tool.function.name));
    if (badTool) return `invalid function name ${badTool.function.name}`;

    let open = new Set<string>();
    for (const [index, message] of body.messages.entries()) {
      if (message.role === 'tool') {
        if (!open.delete(message.tool_call_id))
          return `messages.${index}: this tool message answers no tool call`;
        if (!message.content) return `messages.${index}: content is empty`;
        continue;
      }
      if (open.size > 0) break;
      if (message.role === 'system' && index > 0) return 'the system message must come first';
      if (message.role === 'user' && !message.content?.length) return `messages.${index}: content is empty`;
      if (message.role !== 'assistant') continue;
      const objection = objectionToAssistant(message, body, vendor);
      if (objection) return `messages.${index}: ${objection}`;
      open = new Set(message.tool_calls?.map((call: Json) => call.id));
      if (open.size !== (message.tool_calls?.length ?? 0)) return `messages.${index}: a tool call id repeats`;
    }
    return open.size > 0 ? `these tool calls have no tool message: ${[...open].join()}` : undefined;
  },

  *render({ text, reasoning, calls = [], stop, usage = defaultUsage }, body, vendor) {
    const head = { id: 'chatcmpl-scripted', object: 'chat.completion.chunk', created: 0, model: body.model };
    const chunk = (delta: object, finish_reason: string | null = null): object => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    yield chunk({ role: 'assistant', content: '' });
    if (reasoning) yield chunk({ reasoning_content: reasoning });
    for (const piece of chunksOf(text)) yield typeof piece === 'string' ? chunk({ content: piece }) : piece;
    for (const [index, call] of calls.entries()) {
      const id = call.id ?? `call_${randomUUID().slice(0, 8)}`;
      yield chunk({
        tool_calls: [{ index, id, type: 'function', function: { name: call.name, arguments: '' } }],
      });
      for (const part of argumentFragments(call))
        yield chunk({ tool_calls: [{ index, function: { arguments: part } }] });
      if (vendor === 'gemini' && index === 0)
        yield chunk({
          tool_calls: [{ index, extra_content: { google: { thought_signature: `signed-${id}` } } }],
        });
    }
    yield chunk(
      {},
      stop === 'refusal' ? 'content_filter' : (stop ?? (calls.length > 0 ? 'tool_calls' : 'stop')),
    );
    if (body.stream_options?.include_usage || vendor === 'mistral') {
      const prompt_tokens = usage.input + (usage.cached ?? 0);
      const counts = {
        prompt_tokens,
        completion_tokens: usage.output,
        total_tokens: prompt_tokens + usage.output,
      };
      yield {
        ...head,
        choices: [],
        usage: { ...counts, prompt_tokens_details: { cached_tokens: usage.cached ?? 0 } },
      };
    }
    yield '[DONE]';
  },

  errorBody: (message) => ({ error: { message, type: 'invalid_request_error', param: null, code: null } }),
};
