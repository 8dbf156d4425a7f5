import { hash } from 'node:crypto';
import { extname } from 'node:path';
import { cleanText, limits, type StoredFile, TenonError } from '@tenon/contracts';
import { imageTypeOf } from '@tenon/images';
import mime from 'mime';

export interface Content {
  name?: string;
  media_type?: string;
  bytes: Buffer;
}

/** Leaves room, under a file system's 255, for the number that tells namesakes apart. */
const nameBytes = 200;

/** What clients send when they do not know. `curl --data-binary` calls everything a form. */
const saysNothing = new Set(['application/octet-stream', 'application/x-www-form-urlencoded']);

/** The name and type are safe in a path and in a header, whatever was sent. */
export function describeContent({
  name = '',
  media_type = '',
  bytes,
}: Content): Pick<StoredFile, 'name' | 'media_type' | 'size' | 'sha256'> {
  if (bytes.length > limits.uploadBytes) throw new TenonError('too_large', 'A file may be 20 MiB at most.');
  const [essence = ''] = media_type.toLowerCase().split(/\s*;/);
  const stated =
    /^[\w.+-]{1,100}\/[\w.+-]{1,100}$/.test(essence) && !saysNothing.has(essence) ? essence : undefined;
  const known = imageTypeOf(bytes) ?? stated;
  const safeName = toFileName(name) ?? ['file', known && mime.getExtension(known)].filter(Boolean).join('.');
  return {
    name: safeName,
    media_type: known ?? mime.getType(safeName) ?? 'application/octet-stream',
    size: bytes.length,
    sha256: hash('sha256', bytes),
  };
}

/** Drops folders, control characters and the marks that reverse text, with which `gnp.exe` shows as `exe.png`. */
function toFileName(sent: string): string | undefined {
  const last = cleanText(sent).split(/[/\\]/).at(-1) ?? '';
  const name = last
    .replaceAll(/[\p{Cc}\p{Bidi_Control}]/gu, '')
    .normalize()
    .trim();
  if (/^\.*$/.test(name)) return undefined;
  if (Buffer.byteLength(name) <= nameBytes) return name;
  const extension = extname(name).length <= 16 ? extname(name) : '';
  const { read } = new TextEncoder().encodeInto(
    name,
    new Uint8Array(nameBytes - Buffer.byteLength(extension)),
  );
  return name.slice(0, read) + extension;
}
