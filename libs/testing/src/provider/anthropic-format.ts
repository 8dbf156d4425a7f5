import { hash, randomUUID } from 'node:crypto';
import type { Json } from '../json.ts';
import { argumentFragments, chunksOf, defaultUsage, toolNamePattern, type WireFormat } from './script.ts';

function blocksOf(content: Json): Json[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
}

function ofType(message: Json, type: string): Json[] {
  return blocksOf(message?.content).filter((block) => block.type === type);
}

/** Binds thinking to the model and to all that precedes it. Cache markers may move. */
function sign({ model, system, tools, messages }: Json, turns: number, thinking: string): string {
  const prefix = [model, blocksOf(system), tools, messages.slice(0, turns), thinking];
  return hash(
    'sha256',
    JSON.stringify(prefix, (key, value: unknown) => (key === 'cache_control' ? undefined : value)),
  );
}

function objectionToTurn(body: Json, index: number, ids: Set<string>): string | undefined {
  const message = body.messages[index];
  if (!['user', 'assistant'].includes(message.role)) return `there is no role ${message.role}`;
  if (blocksOf(message.content).length === 0) return 'content must not be empty';
  if (ofType(message, 'text').some((block) => block.text.trim() === ''))
    return 'text blocks must contain non-whitespace text';
  if (ofType(message, 'thinking').some((block) => block.signature !== sign(body, index, block.thinking))) {
    return 'invalid signature in a thinking block: what precedes it has changed';
  }
  for (const { id, name } of ofType(message, 'tool_use')) {
    if (!/^[\w-]+$/.test(id) || ids.has(id)) return `tool_use id ${id} is invalid or not unique`;
    if (!toolNamePattern.test(name)) return `invalid tool name ${name}`;
    ids.add(id);
  }
  const asked: string[] = ofType(body.messages[index - 1], 'tool_use').map((block) => block.id);
  const answered = blocksOf(message.content)
    .slice(0, asked.length)
    .map((block): string => block.tool_use_id);
  const matches =
    asked.every((id) => answered.includes(id)) && ofType(message, 'tool_result').length === asked.length;
  return matches ? undefined : 'each tool_use needs one tool_result at the start of the next message';
}

export const anthropicFormat: WireFormat = {
  read({ system, messages, tools = [] }) {
    const hasUserText = (message: Json): boolean =>
      message.role === 'user' && ofType(message, 'text').length > 0;
    return {
      system: blocksOf(system)
        .map((block) => block.text)
        .join('\n'),
      userTexts: messages
        .filter(hasUserText)
        .flatMap((message: Json) => ofType(message, 'text').map((block) => block.text)),
      results: ofType(messages.at(-1), 'tool_result').map((result) =>
        ofType(result, 'text')
          .map((block) => block.text)
          .join(''),
      ),
      step: messages
        .slice(messages.findLastIndex(hasUserText))
        .filter((message: Json) => message.role === 'assistant').length,
      tools: tools.map((tool: Json) => tool.name),
    };
  },

  objection(body) {
    if (!body.model || !body.messages?.length || !(body.max_tokens > 0))
      return 'model, messages and max_tokens are required';
    const badTool = body.tools?.find(
      (tool: Json) =>
        !toolNamePattern.test(tool.name) || (!tool.type && tool.input_schema?.type !== 'object'),
    );
    if (badTool) return `invalid tool ${badTool.name}`;
    const ids = new Set<string>();
    for (const index of body.messages.keys()) {
      const objection = objectionToTurn(body, index, ids);
      if (objection) return `messages.${index}: ${objection}`;
    }
    return body.messages.at(-1).role === 'user' ? undefined : 'the conversation must end with a user message';
  },

  *render({ text, reasoning, calls = [], stop, usage = defaultUsage }, body) {
    const counts = {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cached ?? 0,
      cache_creation_input_tokens: 0,
    };
    const message = {
      id: 'msg_scripted',
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [],
      stop_reason: null,
      stop_sequence: null,
    };
    yield { type: 'message_start', message: { ...message, usage: { ...counts, output_tokens: 1 } } };

    let index = 0;
    function* block(content_block: object, deltas: object[]): Iterable<Json> {
      yield { type: 'content_block_start', index, content_block };
      for (const delta of deltas)
        yield delta instanceof Promise ? delta : { type: 'content_block_delta', index, delta };
      yield { type: 'content_block_stop', index: index++ };
    }
    if (reasoning) {
      const signature = sign(body, body.messages.length, reasoning);
      yield* block({ type: 'thinking', thinking: '', signature: '' }, [
        { type: 'thinking_delta', thinking: reasoning },
        { type: 'signature_delta', signature },
      ]);
    }
    const pieces = chunksOf(text).map((piece) =>
      typeof piece === 'string' ? { type: 'text_delta', text: piece } : piece,
    );
    if (pieces.length > 0) yield* block({ type: 'text', text: '' }, pieces);
    for (const call of calls) {
      const start = {
        type: 'tool_use',
        id: call.id ?? `toolu_${randomUUID().slice(0, 8)}`,
        name: call.name,
        input: {},
      };
      yield* block(
        start,
        argumentFragments(call).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      );
    }
    const stop_reason =
      stop === 'length' ? 'max_tokens' : (stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn'));
    yield {
      type: 'message_delta',
      delta: { stop_reason, stop_sequence: null },
      usage: { ...counts, output_tokens: usage.output },
    };
    yield { type: 'message_stop' };
  },

  errorBody: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),
};
