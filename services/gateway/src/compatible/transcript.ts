import {
  type AssistantPart,
  ImagePart,
  type ImageUrlPart,
  type RawMessage,
  readJson,
  TenonError,
  textOf,
  type ToolCallPart,
  type UserPart,
  validate,
} from '@tenon/contracts';

export type InputPart = UserPart | ImageUrlPart;

/** Builds a prompt's conversation from a client's, and notes what is lost on the way. */
export class Transcript {
  readonly messages: RawMessage[] = [];
  /** Whether the client's messages hold more than these do. A provider of its protocol then gets those. */
  lossy: boolean = false;
  /** The first thing without which the request would mean something else. */
  untranslatable?: string;
  private readonly instructions: string[] = [];

  get system(): string {
    return this.instructions.join('\n\n');
  }

  /** Many chat templates take a system message only at the start, so a later one is moved there. */
  addSystem(parts: InputPart[], field: string): void {
    if (parts.some(({ type }) => type !== 'text'))
      throw new TenonError('invalid_request', `${field}: a system message can hold only text.`);
    for (const part of parts) if (part.type === 'text' && part.text) this.instructions.push(part.text);
  }

  addUser(parts: InputPart[]): void {
    this.messages.push({ role: 'user', parts });
  }

  addAssistant(parts: AssistantPart[]): void {
    const last = this.messages.at(-1);
    if (last?.role === 'assistant') for (const part of parts) last.parts.push(part);
    else this.messages.push({ role: 'assistant', parts });
  }

  addResult(call_id: string, parts: InputPart[], field: string, failed: boolean = false): void {
    if (parts.some(({ type }) => type === 'image_url')) this.cannotTranslate(field, 'an image by URL');
    const result = {
      call_id,
      status: failed ? ('error' as const) : ('ok' as const),
      output: parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n'),
      images: parts.filter((part) => part.type === 'image'),
    };
    const last = this.messages.at(-1);
    if (last?.role === 'tool') last.results.push(result);
    else this.messages.push({ role: 'tool', results: [result] });
  }

  /** Notes that only the fields named were read. */
  read(source: object, fields: readonly string[]): void {
    this.lossy ||= hasOtherFields(source, fields);
  }

  cannotTranslate(field: string, what: string): [] {
    this.lossy = true;
    this.untranslatable ??= `${field} (${what})`;
    return [];
  }
}

export function hasOtherFields(source: object, known: readonly string[]): boolean {
  return Object.entries(source).some(([name, value]) => value != null && !known.includes(name));
}

export function otherFields(source: object, known: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(source).filter(([name]) => !known.includes(name)));
}

export function inlineImage(media_type: string, data: string, field: string): ImagePart {
  try {
    return validate(ImagePart, { type: 'image', media_type, data }, field);
  } catch (error) {
    const { code, message } = error as TenonError;
    throw new TenonError(code, `${field}: the image’s ${message}`);
  }
}

export function imageAt(url: string, field: string): InputPart {
  if (/^https?:\/\//i.test(url)) return { type: 'image_url', url };
  const [head, type = ''] = /^data:([\w/+.-]{1,50})(?:;[^,]{0,200})?;base64,/i.exec(url) ?? [];
  if (!head) throw new TenonError('invalid_request', `${field}: expected an http, https or base64 data URL.`);
  // Encoders wrap their lines, and "jpg" is a common name for the type.
  const data = url.slice(head.length).replaceAll(/[\r\n]/g, '');
  return inlineImage(type.toLowerCase().replace('/jpg', '/jpeg'), data, field);
}

export function assistantText(parts: InputPart[]): AssistantPart {
  return { type: 'text', text: textOf(parts.filter((part) => part.type === 'text')) };
}

export function earlierCall(id: string, name: string, input: Record<string, unknown>): ToolCallPart {
  return { type: 'tool_call', call_id: id, provider_id: id, name, input };
}

/** A client sends back what the model wrote, readable or not, and providers refuse what is not an object. */
export function readArguments(text: string): Record<string, unknown> {
  return readObject(text) ?? {};
}

export function readObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = readJson(Buffer.from(text), 'The text');
    return value instanceof Object && !Array.isArray(value) ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}
