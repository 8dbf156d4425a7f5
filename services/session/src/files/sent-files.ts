import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { fetchWorkspaceFile, type FileRef, hasCode, TenonError } from '@tenon/contracts';
import { z } from 'zod';
import type { Feature, Setup } from '../loop/feature.ts';
import { eventsOf } from '../loop/history.ts';
import type { RunContext } from '../loop/run.ts';
import { defineTool } from '../loop/tool.ts';
import { WorkspacesService } from '../workspaces/workspaces.service.ts';
import type { Content } from './describe-content.ts';
import { FilesStore, toFileRef } from './files.store.ts';

const spec = {
  description: 'Hand a file of the workspace to the user, who can then download it. 20 MiB at most.',
  effect: 'read',
  input: z.object({ path: z.string().min(1).max(4096).describe('Relative to the workspace.') }),
} as const;

/** Files that a run hands to the session's owner. */
@Injectable()
export class SentFiles implements Feature {
  private readonly tool = defineTool('send_file', spec, {
    run: async ({ call_id, input: { path } }, run) => {
      const earlier = eventsOf(run, 'file.sent').find(({ data }) => data.call_id === call_id)?.data;
      const file =
        earlier ?? (await this.send(run, call_id, { name: path, bytes: await this.fetch(run, path) }));
      return {
        status: 'ok',
        output: `Sent ${JSON.stringify(file.name)} (${file.size} bytes) as ${file.file_id}.`,
      };
    },
  });

  constructor(
    private readonly store: FilesStore,
    private readonly workspaces: WorkspacesService,
    private readonly bus: Bus,
  ) {}

  beforeRun(_run: RunContext, setup: Setup): void {
    setup.tools.push(this.tool);
  }

  /** Stores what a call produced, and tells clients. Text loses the tenant's secrets, as a tool's output does. */
  async send(run: RunContext, call_id: string, content: Content): Promise<FileRef> {
    const bytes = isUtf8(content.bytes)
      ? Buffer.from(run.config.redact(content.bytes.toString()))
      : content.bytes;
    const file = toFileRef(
      await this.store.create(run.scope, run.session.owner, { ...content, bytes }, run.session.id),
    );
    run.record({ type: 'file.sent', data: { ...file, call_id } });
    return file;
  }

  private async fetch(run: RunContext, path: string): Promise<Buffer> {
    try {
      const base64 = await this.workspaces.reach(run, (ref, options) =>
        this.bus.call(fetchWorkspaceFile, { ...ref, path }, options),
      );
      return Buffer.from(base64, 'base64');
    } catch (error) {
      if (run.signal.aborted || !hasCode(error, 'unavailable')) throw error;
      throw new TenonError('tool_failed', `${error.message} The file was not sent.`);
    }
  }
}
