import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import {
  type FileContents,
  isolatedLimits,
  type IsolatedResult,
  type IsolatedScript,
  runIsolated,
  TenonError,
} from '@tenon/contracts';
import { makeCommandFolder, megabyte, removeFolder, Sandbox, writeFiles } from '@tenon/sandbox';
import { decodeFiles } from '../workspaces/resources.ts';
import { visibleRoot, Workspace } from '../workspaces/workspace.ts';
import { notesOn, shorten, withNotes } from './output.ts';

@Controller()
export class IsolatedController {
  constructor(private readonly sandbox: Sandbox) {}

  @Handle(runIsolated)
  async run(request: IsolatedScript, { signal }: CallContext): Promise<IsolatedResult> {
    const { script, args = [], env, hosts, egress_allow, files = {}, collect, timeout_ms } = request;
    const path = this.sandbox.scratch.newPath();
    try {
      await makeCommandFolder(path);
      await writeFiles(path, decodeFiles(files));
      let output = '';
      const ending = await this.sandbox.run(
        {
          argv: ['bash', '-c', script, 'bash', ...args],
          mounts: [{ path, at: visibleRoot, writable: true }],
          env,
          network: { hosts, egressAllow: egress_allow },
          timeoutMs: timeout_ms,
          signal,
        },
        (text) => (output += text),
      );
      const ok = ending.code === 0;
      return {
        ok,
        output: withNotes(shorten(output), notesOn(ending)),
        files:
          ok && existsSync(join(path, collect)) ? await collectFiles(new Workspace(join(path, collect))) : {},
      };
    } finally {
      await removeFolder(path);
    }
  }
}

async function collectFiles(folder: Workspace): Promise<FileContents> {
  const files: [string, string][] = [];
  let bytes = 0;
  for await (const { path, kind } of folder.walk('.', () => true)) {
    if (kind !== 'file') continue;
    await using file = await folder.openForReading(path);
    bytes += (await file.stat()).size;
    if (bytes > isolatedLimits.bytes || files.length === isolatedLimits.files) {
      throw new TenonError(
        'too_large',
        `The result has more than ${isolatedLimits.files} files or ${isolatedLimits.bytes / megabyte} MiB.`,
      );
    }
    files.push([path, await file.readFile('base64')]);
  }
  return Object.fromEntries(files);
}
