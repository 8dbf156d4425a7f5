import { existsSync, mkdirSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { decodeText, readBytes } from '../files/read-text.ts';

/** A change to a file that has been worked out and not yet made. */
export interface Edit {
  file: string;
  outcome: 'created' | 'updated' | 'unchanged';
  text: string;
}

/** `change` gets '' for a file that is not there, and only \n. The file keeps its CRLF. */
export async function planEdit(file: string, change: (text: string) => string): Promise<Edit> {
  const bytes = existsSync(file) ? await readBytes(file) : undefined;
  const before = bytes ? decodeText(bytes, file) : '';
  const after = change(before);
  const outcome = !bytes ? 'created' : after === before ? 'unchanged' : 'updated';
  return { file, outcome, text: bytes?.includes('\r\n') ? after.replaceAll('\n', '\r\n') : after };
}

/** Whole or not at all. A link stays a link, and a private file private. */
export function makeEdit({ file, outcome, text }: Edit): void {
  if (outcome === 'unchanged') return;
  const target = outcome === 'updated' ? realpathSync(file) : file;
  const partial = `${target}.${process.pid}.part`;
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(partial, text, { flag: 'wx', mode: statSync(target, { throwIfNoEntry: false })?.mode });
  renameSync(partial, target);
}
