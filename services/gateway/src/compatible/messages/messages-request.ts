import {
  type AssistantPart,
  MessagesRequest,
  type Prompt,
  type PromptOptions,
  type RawMessage,
  TenonError,
  type TokenCountRequest,
  type ToolDefinition,
} from '@tenon/contracts';
import type { Question } from '../dialect.ts';
import {
  earlierCall,
  hasOtherFields,
  imageAt,
  inlineImage,
  type InputPart,
  otherFields,
  Transcript,
} from '../transcript.ts';

type WireMessage = TokenCountRequest['messages'][number];
type WireBlock = Exclude<WireMessage['content'], string>[number];
type WireTool = NonNullable<TokenCountRequest['tools']>[number];

const translated = Object.keys(MessagesRequest.shape);

export function readMessages(body: MessagesRequest, beta: string | undefined): Question {
  if (body.thread) {
    // Told in these words, the SDK sends the whole conversation each time. Its tool runner tries a thread first.
    const details = { error_code: 'thread_unsupported_request', unsupported: ['thread'] };
    throw new TenonError(
      'invalid_request',
      'thread: threads are not kept. Send the whole conversation.',
      details,
    );
  }
  const { passthrough, ...conversation } = readConversation(body);
  const { thinking, tool_choice, output_config } = body;
  const fields = otherFields(body, translated);
  const amount = readThinking(body);
  if (thinking && (amount === undefined || hasOtherFields(thinking, ['type', 'budget_tokens'])))
    fields.thinking = thinking;
  if (output_config && hasOtherFields(output_config, ['effort', 'format']))
    fields.output_config = output_config;
  const headers = beta ? { 'anthropic-beta': beta } : undefined;
  return {
    model: body.model,
    stream: body.stream ?? false,
    choices: 1,
    prompt: {
      ...conversation,
      max_output_tokens: body.max_tokens,
      temperature: body.temperature ?? undefined,
      top_p: body.top_p ?? undefined,
      stop: body.stop_sequences ?? undefined,
      tool_choice: readToolChoice(body),
      parallel_tool_calls: tool_choice?.disable_parallel_tool_use ? false : undefined,
      response_format: output_config?.format
        ? { type: 'json_schema', schema: output_config.format.schema }
        : undefined,
      reasoning_effort: output_config?.effort ?? undefined,
      thinking: amount,
      passthrough: { ...passthrough, protocol: 'anthropic', fields, headers },
    },
  };
}

export function readConversation({ system, messages, tools }: TokenCountRequest): Prompt<RawMessage> {
  const transcript = new Transcript();
  transcript.addSystem(readInput(transcript, system ?? [], 'system'), 'system');
  for (const [index, message] of messages.entries()) addMessage(transcript, message, `messages.${index}`);
  const definitions = (tools ?? []).flatMap((tool, index) => readTool(transcript, tool, `tools.${index}`));
  // All three or none: cache markers are counted, and ordered, across them.
  const verbatim = transcript.lossy
    ? {
        system: system ?? (transcript.system ? [] : undefined),
        messages: messages.flatMap(withoutUnsigned),
        tools: tools ?? undefined,
      }
    : undefined;
  return {
    system: transcript.system,
    messages: transcript.messages,
    tools: definitions,
    passthrough: { protocol: 'anthropic', verbatim, only: transcript.untranslatable },
  };
}

/** Thinking that came from a provider of the other protocol has no signature, and Anthropic refuses it. */
function withoutUnsigned(message: WireMessage): WireMessage[] {
  if (typeof message.content === 'string' || message.role !== 'assistant') return [message];
  const content = message.content.filter((block) => block.type !== 'thinking' || block.signature);
  return content.length > 0 ? [{ ...message, content }] : [];
}

function blocksOf(content: string | WireBlock[]): WireBlock[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function addMessage(transcript: Transcript, message: WireMessage, at: string): void {
  transcript.read(message, ['role', 'content']);
  const field = `${at}.content`;
  if (message.role === 'system')
    return transcript.addSystem(readInput(transcript, message.content, field), at);
  const blocks = blocksOf(message.content);
  if (message.role === 'assistant')
    return transcript.addAssistant(
      blocks.flatMap((block, index) => readOutput(transcript, block, `${field}.${index}`)),
    );

  const parts = blocks.flatMap((block, index) => {
    const place = `${field}.${index}`;
    if (block.type !== 'tool_result') return readBlock(transcript, block, place);
    transcript.read(block, ['type', 'tool_use_id', 'content', 'is_error']);
    const result = readInput(transcript, block.content ?? [], `${place}.content`);
    transcript.addResult(block.tool_use_id, result, place, block.is_error);
    return [];
  });
  if (parts.length > 0 || !blocks.some(({ type }) => type === 'tool_result')) transcript.addUser(parts);
}

function readInput(transcript: Transcript, content: string | WireBlock[], field: string): InputPart[] {
  return blocksOf(content).flatMap((block, index) => readBlock(transcript, block, `${field}.${index}`));
}

function readBlock(transcript: Transcript, block: WireBlock, field: string): InputPart[] {
  transcript.read(block, ['type', 'text', 'source']);
  if (block.type === 'text') return [{ type: 'text', text: block.text }];
  if (block.type !== 'image') return transcript.cannotTranslate(field, block.type);
  const { source } = block;
  if (source.type === 'base64') return [inlineImage(source.media_type, source.data, field)];
  if (source.type === 'url') return [imageAt(source.url, field)];
  return transcript.cannotTranslate(`${field}.source`, source.type);
}

function readOutput(transcript: Transcript, block: WireBlock, field: string): AssistantPart[] {
  switch (block.type) {
    case 'text':
      transcript.read(block, ['type', 'text', 'parsed_output']);
      return [{ type: 'text', text: block.text }];
    case 'thinking': {
      const opaque = block.signature ? { signature: block.signature } : { field: 'reasoning_content' };
      return [{ type: 'reasoning', text: block.thinking, opaque }];
    }
    case 'tool_use':
      transcript.read(block, ['type', 'id', 'name', 'input', 'caller']);
      return [earlierCall(block.id, block.name, block.input)];
    case 'image':
    case 'tool_result':
      throw new TenonError(
        'invalid_request',
        `${field}: an assistant message cannot hold a ${block.type} block.`,
      );
    default:
      // Redacted thinking, and what the provider's own tools did. Another model can do without them.
      return [{ type: 'opaque', opaque: block }];
  }
}

function readTool(transcript: Transcript, tool: WireTool, field: string): ToolDefinition[] {
  const { type, name, description = '', input_schema, strict } = tool;
  if (!name || !input_schema || (type ?? 'custom') !== 'custom')
    return transcript.cannotTranslate(field, String(type));
  transcript.read(tool, ['type', 'name', 'description', 'input_schema', 'strict']);
  return [{ name, description, parameters: input_schema, strict }];
}

function readToolChoice({ tool_choice: choice }: MessagesRequest): PromptOptions['tool_choice'] {
  if (choice?.type === 'tool') return { name: choice.name };
  return choice?.type === 'any' ? 'required' : choice?.type;
}

function readThinking({ thinking }: MessagesRequest): PromptOptions['thinking'] {
  if (thinking?.type === 'enabled') return thinking.budget_tokens ?? true;
  if (thinking?.type === 'disabled') return false;
  return thinking?.type === 'adaptive' ? 'adaptive' : undefined;
}
