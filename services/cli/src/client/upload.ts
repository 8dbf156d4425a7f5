import { basename } from 'node:path';
import { type AgentWork, type StoredFile, uploadFile } from '@tenon/contracts';
import { readBytes } from '../files/read-text.ts';
import { call } from './connect.ts';

export async function upload(path: string, group?: string | null): Promise<StoredFile> {
  const query = { name: basename(path), group: group ?? undefined };
  return call(uploadFile, { query, upload: new Blob([await readBytes(path)]) });
}

export function withFiles(text: string, files: StoredFile[]): AgentWork['input'] {
  const parts = files.map(({ id }) => ({ type: 'file' as const, file_id: id }));
  return parts.length > 0 ? [{ type: 'text', text }, ...parts] : text;
}
