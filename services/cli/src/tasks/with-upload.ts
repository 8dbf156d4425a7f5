import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import type { TenonClient } from '@tenon/client';
import { deleteFile, type Task, TenonError, type TaskSource, uploadFile } from '@tenon/contracts';
import { packProject, prefixOf } from './pack-project.ts';

/** Uploads a folder for one task. If that is refused, or turns out to be an earlier one, the upload is deleted. */
export async function withUpload(
  tenon: TenonClient,
  root: string,
  submit: (source: TaskSource) => Promise<Task>,
): Promise<Task> {
  const query = { name: `${basename(root)}.tar.gz` };
  const { id } = await tenon.call(uploadFile, { query, upload: packProject(root) });
  const discard = (): Promise<void> => tenon.call(deleteFile, { params: { id } }).catch(() => {});
  const task = await submit({ file_id: id, name: `${hostname()}:${root}`, discard: true }).catch(
    async (error: unknown) => {
      // Without an answer, the task may have been stored all the same.
      if (error instanceof TenonError && error.code !== 'unavailable') await discard();
      throw error;
    },
  );
  if (!('file_id' in task.source) || task.source.file_id !== id) await discard();
  return task;
}

/** The folder that a task was uploaded from, if that was on this machine. */
export function folderOf({ source }: Task): string | undefined {
  const here = `${hostname()}:`;
  return 'file_id' in source && source.name?.startsWith(here) ? source.name.slice(here.length) : undefined;
}

/** What `git apply` needs if that folder lies within a repository. Without it, git skips every file and says nothing. */
export function directoryOption(task: Task): string | undefined {
  const root = folderOf(task);
  const prefix = root && existsSync(root) && prefixOf(root);
  if (!prefix) return undefined;
  return `--directory=${prefix.replaceAll(/[^\p{L}\p{N}_./-]/gu, String.raw`\$&`)}`;
}
