import { isUtf8 } from 'node:buffer';
import type { FileHandle } from 'node:fs/promises';
import { limits, TenonError, truncate } from '@tenon/contracts';
import { imageTypeOf } from '@tenon/images';
import { maxOutput } from '../commands/output.ts';
import { showImage } from '../files/show-image.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import type { WorkspaceTool } from './tool.ts';

export async function readBytes(workspace: Workspace, path: string): Promise<Buffer> {
  await using file = await workspace.openForReading(path);
  if ((await file.stat()).size > limits.uploadBytes)
    throw new TenonError('too_large', `"${path}" is larger than 20 MiB.`);
  return await file.readFile();
}

export async function readText(workspace: Workspace, path: string): Promise<string> {
  return toText(await readBytes(workspace, path), path);
}

function toText(bytes: Buffer, path: string): string {
  if (!isUtf8(bytes)) throw new TenonError('invalid_request', `"${path}" is not UTF-8 text.`);
  return bytes.toString();
}

async function replaceContent(file: FileHandle, content: string): Promise<void> {
  await file.writeFile(content);
  await file.truncate(Buffer.byteLength(content));
}

export const readFile: WorkspaceTool<'read_file'> = async ({ path, offset, limit }, { workspace }) => {
  const bytes = await readBytes(workspace, path);
  if (imageTypeOf(bytes) && !isUtf8(bytes)) return showImage(path, bytes);
  const lines = toText(bytes, path).split(/(?<=\n)/);
  if (offset > lines.length)
    throw new TenonError('invalid_request', `offset: "${path}" has ${lines.length} lines.`);
  let text = '';
  let next = offset;
  for (const line of lines.slice(offset - 1, offset - 1 + limit)) {
    if (text !== '' && text.length + line.length > maxOutput) break;
    text +=
      line.length > maxOutput ? `${truncate(line, maxOutput)}[the rest of this line is left out]\n` : line;
    next++;
  }
  return next > lines.length
    ? text
    : `${text}[The file has ${lines.length} lines. Go on with offset ${next}.]`;
};

export const writeFile: WorkspaceTool<'write_file'> = async ({ path, content }, { workspace }) => {
  await using file = await workspace.openForWriting(path);
  await replaceContent(file, content);
  return `Wrote ${Buffer.byteLength(content)} bytes to ${path}.`;
};

export const editFile: WorkspaceTool<'edit_file'> = async (
  { path, old_text, new_text, replace_all },
  { workspace },
) => {
  const before = await readText(workspace, path);
  // Models write \n, also for a file that has \r\n.
  const useCrlf = before.includes('\r\n') && !/(?<!\r)\n/.test(before);
  const inFileStyle = (text: string): string => (useCrlf ? text.replaceAll(/\r?\n/g, '\r\n') : text);
  const pieces = before.split(inFileStyle(old_text));
  const count = pieces.length - 1;
  if (count === 0) throw new TenonError('invalid_request', `old_text does not occur in "${path}".`);
  if (count > 1 && !replace_all) {
    throw new TenonError(
      'invalid_request',
      `old_text occurs ${count} times in "${path}". Give more of it, or set replace_all.`,
    );
  }
  if (before.length + count * (new_text.length - old_text.length) > limits.uploadBytes) {
    throw new TenonError('too_large', `This edit would make "${path}" larger than 20 MiB.`);
  }
  await using file = await workspace.openForWriting(path);
  await replaceContent(file, pieces.join(inFileStyle(new_text)));
  return `Replaced ${count} ${count === 1 ? 'occurrence' : 'occurrences'} in ${path}.`;
};
