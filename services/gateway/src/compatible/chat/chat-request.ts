import { type AssistantPart, ChatRequest, type PromptOptions, type ToolDefinition } from '@tenon/contracts';
import type { Question } from '../dialect.ts';
import {
  assistantText,
  earlierCall,
  hasOtherFields,
  imageAt,
  type InputPart,
  otherFields,
  readArguments,
  Transcript,
} from '../transcript.ts';

type WireMessage = ChatRequest['messages'][number];
type WireTool = NonNullable<ChatRequest['tools']>[number];
type WireFunction = Extract<WireTool, { type: 'function' }>['function'];

const translated = Object.keys(ChatRequest.shape);

/** `parsed` and `annotations` come back with an answer that a client has appended as it got it. */
const messageFields = [
  'role',
  'content',
  'refusal',
  'reasoning_content',
  'thinking_blocks',
  'tool_calls',
  'tool_call_id',
  'parsed',
  'annotations',
];

export function readChat(body: ChatRequest): Question {
  const transcript = new Transcript();
  for (const [index, message] of body.messages.entries())
    addMessage(transcript, message, `messages.${index}`);
  const messages = transcript.lossy ? body.messages.map(asSent) : undefined;
  const tools = body.tools ?? [];
  const fields = otherFields(body, translated);
  return {
    model: body.model,
    stream: body.stream ?? false,
    choices: body.n ?? 1,
    prompt: {
      system: transcript.system,
      messages: transcript.messages,
      tools: tools.flatMap((tool, index) =>
        tool.type === 'function'
          ? [toTool(tool.function)]
          : transcript.cannotTranslate(`tools.${index}`, tool.type),
      ),
      max_output_tokens: body.max_completion_tokens ?? body.max_tokens ?? undefined,
      temperature: body.temperature ?? undefined,
      top_p: body.top_p ?? undefined,
      stop: body.stop ? [body.stop].flat() : undefined,
      tool_choice: readToolChoice(body, transcript, fields),
      parallel_tool_calls: body.parallel_tool_calls ?? undefined,
      response_format: readFormat(body),
      reasoning_effort: body.reasoning_effort ?? undefined,
      passthrough: {
        protocol: 'openai',
        fields,
        verbatim: { messages, tools: tools.some(saysMore) ? tools : undefined },
        only: transcript.untranslatable,
      },
    },
  };
}

export function toTool({ name, description, parameters, strict }: WireFunction): ToolDefinition {
  return {
    name,
    description: description ?? '',
    parameters: parameters ?? { type: 'object', properties: {} },
    strict: strict ?? undefined,
  };
}

function saysMore(tool: WireTool): boolean {
  return (
    tool.type !== 'function' ||
    hasOtherFields(tool, ['type', 'function']) ||
    hasOtherFields(tool.function, ['name', 'description', 'parameters', 'strict'])
  );
}

/** Without what Tenon or an SDK added to an answer, which a provider may refuse. */
function asSent(message: WireMessage): object {
  return otherFields(message, ['thinking_blocks', 'parsed']);
}

function addMessage(transcript: Transcript, message: WireMessage, field: string): void {
  transcript.read(message, messageFields);
  const parts = readContent(transcript, message.content ?? '', `${field}.content`);
  if (message.role === 'assistant') transcript.addAssistant(readAssistant(message, parts));
  else if (message.role === 'tool') transcript.addResult(message.tool_call_id, parts, field);
  else if (message.role === 'user') transcript.addUser(parts);
  else transcript.addSystem(parts, field);
}

function readContent(
  transcript: Transcript,
  content: NonNullable<WireMessage['content']>,
  field: string,
): InputPart[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return content.flatMap((part, index): InputPart[] => {
    transcript.read(part, ['type', part.type]);
    switch (part.type) {
      case 'text':
        return [{ type: 'text', text: part.text }];
      case 'refusal':
        return [{ type: 'text', text: part.refusal }];
      case 'image_url':
        transcript.read(part.image_url, part.image_url.detail === 'auto' ? ['url', 'detail'] : ['url']);
        return [imageAt(part.image_url.url, `${field}.${index}`)];
      default:
        return transcript.cannotTranslate(`${field}.${index}`, part.type);
    }
  });
}

function readAssistant(
  message: Extract<WireMessage, { role: 'assistant' }>,
  content: InputPart[],
): AssistantPart[] {
  const { thinking_blocks, reasoning_content, refusal, tool_calls } = message;
  const reasoning = (thinking_blocks ?? []).map((block): AssistantPart =>
    typeof block.thinking === 'string'
      ? { type: 'reasoning', text: block.thinking, opaque: { signature: block.signature } }
      : { type: 'opaque', opaque: block },
  );
  if (reasoning.length === 0 && reasoning_content)
    reasoning.push({ type: 'reasoning', text: reasoning_content, opaque: { field: 'reasoning_content' } });
  const calls = (tool_calls ?? []).map(({ id, function: call, extra_content }) => ({
    ...earlierCall(id, call.name, readArguments(call.arguments)),
    ...(extra_content && { opaque: { extra_content } }),
  }));
  return [...reasoning, refusal ? { type: 'text', text: refusal } : assistantText(content), ...calls];
}

function readToolChoice(
  { tool_choice }: ChatRequest,
  transcript: Transcript,
  fields: Record<string, unknown>,
): PromptOptions['tool_choice'] {
  if (!tool_choice || typeof tool_choice === 'string') return tool_choice ?? undefined;
  if (tool_choice.type === 'function') return tool_choice.function;
  transcript.cannotTranslate('tool_choice', tool_choice.type);
  fields.tool_choice = tool_choice;
  return undefined;
}

function readFormat({ response_format: format }: ChatRequest): PromptOptions['response_format'] {
  if (format?.type !== 'json_schema')
    return format?.type === 'json_object' ? { type: 'json_object' } : undefined;
  return { type: 'json_schema', ...format.json_schema, strict: format.json_schema.strict ?? undefined };
}
