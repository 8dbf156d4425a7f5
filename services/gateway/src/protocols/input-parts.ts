import { ImagePart, type InputPart, limits, storeFile, TenonError } from '@tenon/contracts';
import type { Visit } from './run-feed.ts';

/** A file that came inside a message. An image stays in it, and any other is stored as an upload. */
export async function inlineFile(
  { caller, bus }: Visit,
  file: { name?: string; media_type: string; base64: string },
): Promise<InputPart> {
  if (Buffer.byteLength(file.base64, 'base64') > limits.uploadBytes)
    throw new TenonError('too_large', 'A file may be 20 MiB at most.');
  const { data: media_type } = ImagePart.shape.media_type.safeParse(file.media_type);
  if (media_type) return { type: 'image', media_type, data: file.base64 };
  return { type: 'file', file_id: (await bus.call(storeFile, { caller, ...file })).id };
}

export function refuseLinkedFile(): never {
  throw new TenonError('invalid_request', 'An agent takes a file as base64 data, not by URL or reference.');
}
