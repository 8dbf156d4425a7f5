import { agentPrefix, type PromptOptions, ResponsesRequest, TenonError } from '@tenon/contracts';
import { toTool } from '../chat/chat-request.ts';
import type { Question } from '../dialect.ts';
import {
  assistantText,
  earlierCall,
  imageAt,
  type InputPart,
  otherFields,
  readArguments,
  Transcript,
} from '../transcript.ts';
import { unsealReasoning } from './sealed-reasoning.ts';

type Item = Exclude<ResponsesRequest['input'], string>[number];
type Content = Extract<Item, { role: string }>['content'];

/** A provider is asked in Chat Completions, which would refuse the fields listed here. */
const notPassedOn = [
  ...Object.keys(ResponsesRequest.shape),
  'background_options',
  'client_metadata',
  'context_management',
  'include',
  'max_tool_calls',
  'metadata',
  'storage_routing',
  'store',
  'stream_options',
  'top_logprobs',
  'truncation',
];

export function readResponses(body: ResponsesRequest): Question {
  const { model, input, previous_response_id: previous, tool_choice: choice, text } = body;
  if (previous && !model.startsWith(agentPrefix)) {
    throw new TenonError(
      'invalid_request',
      'previous_response_id: a model’s responses are not stored. Send the whole conversation in `input`.',
    );
  }
  const transcript = new Transcript();
  transcript.addSystem([{ type: 'text', text: body.instructions ?? '' }], 'instructions');
  const items: Item[] = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  for (const [index, item] of items.entries()) addItem(transcript, item, `input.${index}`);
  if (transcript.untranslatable)
    throw new TenonError('invalid_request', `${transcript.untranslatable}: this is not supported here.`);

  const fields = { ...otherFields(body, notPassedOn), ...(text?.verbosity && { verbosity: text.verbosity }) };
  return {
    model,
    stream: body.stream ?? false,
    choices: 1,
    afterRun: previous?.replace(/^resp_/, ''),
    prompt: {
      system: transcript.system,
      messages: transcript.messages,
      tools: (body.tools ?? []).map(toTool),
      max_output_tokens: body.max_output_tokens ?? undefined,
      temperature: body.temperature ?? undefined,
      top_p: body.top_p ?? undefined,
      tool_choice: choice instanceof Object ? { name: choice.name } : (choice ?? undefined),
      parallel_tool_calls: body.parallel_tool_calls ?? undefined,
      response_format: readFormat(body),
      reasoning_effort: body.reasoning?.effort ?? undefined,
      passthrough: { protocol: 'openai', fields },
    },
  };
}

function addItem(transcript: Transcript, item: Item, field: string): void {
  switch (item.type) {
    case 'function_call':
      return transcript.addAssistant([earlierCall(item.call_id, item.name, readArguments(item.arguments))]);
    case 'function_call_output':
      return transcript.addResult(item.call_id, readContent(item.output, `${field}.output`), field);
    case 'reasoning': {
      const texts = item.content?.length ? item.content : (item.summary ?? []);
      const text = texts.map((part) => part.text).join('');
      return transcript.addAssistant(unsealReasoning(text, item.encrypted_content ?? ''));
    }
    default: {
      const parts = readContent(item.content, `${field}.content`);
      if (item.role === 'assistant') return transcript.addAssistant([assistantText(parts)]);
      return item.role === 'user' ? transcript.addUser(parts) : transcript.addSystem(parts, field);
    }
  }
}

function readContent(content: Content, field: string): InputPart[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return content.map((part, index) =>
    part.type === 'input_image'
      ? imageAt(part.image_url, `${field}.${index}`)
      : { type: 'text', text: part.type === 'refusal' ? part.refusal : part.text },
  );
}

function readFormat({ text }: ResponsesRequest): PromptOptions['response_format'] {
  const format = text?.format;
  if (format?.type === 'json_schema') return { ...format, strict: format.strict ?? undefined };
  return format?.type === 'json_object' ? { type: 'json_object' } : undefined;
}
