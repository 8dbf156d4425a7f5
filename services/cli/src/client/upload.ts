import { basename } from 'node:path';
import { type StoredFile, uploadFile } from '@tenon/contracts';
import { readBytes } from '../files/read-text.ts';
import { call } from './connect.ts';

export async function upload(path: string, group?: string | null): Promise<StoredFile> {
  const query = { name: basename(path), group: group ?? undefined };
  return call(uploadFile, { query, upload: new Blob([await readBytes(path)]) });
}
