import { isDeepStrictEqual } from 'node:util';
import { type ImagePart, type McpRequest, type ToolResult, truncate } from '@tenon/contracts';
import { fitImage } from '@tenon/images';

type Json = Record<string, unknown>;

export interface Binary {
  name: string;
  media_type: string;
  bytes: Buffer;
}

/** Keeps bytes that a model cannot take, and returns what to tell it of them. */
export type Keep = (binary: Binary) => Promise<string>;

const most = { characters: 100_000, images: 10, binaries: 30 };

function objectsIn(value: unknown): Json[] {
  return [value].flat().filter((item): item is Json => typeof item === 'object' && item !== null);
}

function blocksOf(method: McpRequest['method'], result: Json): Json[] {
  if (method === 'tools/call') return objectsIn(result.content);
  if (method === 'resources/read')
    return objectsIn(result.contents).map((resource) => ({ type: 'resource', resource }));
  if (method !== 'prompts/get') return [{ type: 'text', text: JSON.stringify(result) }];
  return objectsIn(result.messages).flatMap(({ role, content }) => [
    { type: 'text', text: `[${String(role)}]` },
    ...objectsIn(content),
  ]);
}

function saysTheSame(text: string, data: unknown): boolean {
  // Servers built on the SDKs wrap a plain result in an object of one field.
  const wrapped = Object.values(data ?? {});
  const forms = wrapped.length === 1 ? [data, wrapped[0]] : [data];
  try {
    return forms.includes(text) || forms.some((form) => isDeepStrictEqual(JSON.parse(text), form));
  } catch {
    return false;
  }
}

/** What a model is shown of a server's answer. Structured data is included unless the text already is that data. */
export async function toToolResult(
  method: McpRequest['method'],
  result: Json,
  keep: Keep,
): Promise<ToolResult> {
  const texts: string[] = [];
  const images: ImagePart[] = [];
  let binaries = 0;

  const addBinary = async (data: string, { mimeType, uri }: Json): Promise<void> => {
    if (++binaries > most.binaries) return void texts.push('[Further binary content was left out.]');
    const bytes = Buffer.from(data, 'base64');
    // Judged by its bytes: a broken or mislabelled image would fail every later request of the session.
    const fitted = images.length < most.images ? await fitImage(bytes).catch(() => undefined) : undefined;
    if (fitted) return void images.push(fitted.image);
    const name = (typeof uri === 'string' && uri.split('/').at(-1)) || 'result';
    const isMediaType = typeof mimeType === 'string' && /^[\w.+-]{1,100}\/[\w.+-]{1,100}$/.test(mimeType);
    texts.push(await keep({ name, media_type: isMediaType ? mimeType : 'application/octet-stream', bytes }));
  };

  for (const block of blocksOf(method, result)) {
    const [resource] = objectsIn(block.resource);
    if (typeof block.text === 'string') texts.push(block.text);
    else if (typeof block.data === 'string') await addBinary(block.data, block);
    else if (typeof resource?.blob === 'string') await addBinary(resource.blob, resource);
    else if (typeof resource?.text === 'string')
      texts.push(`[Resource ${String(resource.uri)}]\n${resource.text}`);
    else texts.push(JSON.stringify(block));
  }
  const { structuredContent: data } = result;
  const isNews = data !== undefined && data !== null && !texts.some((text) => saysTheSame(text, data));
  const sections = [texts.join('\n'), isNews ? JSON.stringify(data) : ''].filter(Boolean).map(capped);
  return {
    status: result.isError === true ? 'error' : 'ok',
    output: sections.join('\n') || (images.length > 0 ? 'The result is an image.' : 'The result is empty.'),
    ...(images.length > 0 && { images }),
  };
}

function capped(text: string): string {
  if (text.length <= most.characters) return text;
  return `${truncate(text, most.characters)}\n[${text.length - most.characters} more characters were left out.]`;
}
