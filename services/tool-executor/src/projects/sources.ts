import { Injectable } from '@nestjs/common';
import { messageOf, type ProjectOrigin, TenonError } from '@tenon/contracts';
import { megabyte, removeFolder, Sandbox, writeFiles } from '@tenon/sandbox';
import { Volume } from '../workspaces/volume.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import { ProjectShell } from './project-shell.ts';

const unreadable = 'The archive could not be read as tar, tar.gz or zip';

const untar =
  'tar --extract --no-same-owner --warning=no-unknown-keyword --warning=no-timestamp --file "$UPLOAD/archive"';

const clone = `
set -e
export GIT_TERMINAL_PROMPT=0 GIT_ALLOW_PROTOCOL=http:https
git init -q --template= --initial-branch=main
# A static web server cannot serve a shallow fetch.
git fetch -q --depth 1 -- "$1" "$2" 2> /dev/null || git fetch -q -- "$1" "$2"
git reset -q --hard FETCH_HEAD`;

/** Puts a task's source into an empty workspace. */
@Injectable()
export class Sources {
  constructor(
    private readonly volume: Volume,
    private readonly sandbox: Sandbox,
    private readonly shell: ProjectShell,
  ) {}

  async fill(tenant: string, into: Workspace, origin: ProjectOrigin, signal: AbortSignal): Promise<void> {
    if ('archive' in origin) return this.unpack(Buffer.from(origin.archive, 'base64'), into, signal);
    if ('git' in origin) {
      const job = { command: clone, args: [origin.git, origin.ref], grants: origin.grants };
      return this.shell.require('The repository could not be fetched', into.root, job, signal);
    }
    const SOURCE = { path: (await this.volume.open({ tenant, ...origin })).root, at: '/source' };
    const job = { command: 'cp -a --reflink=auto "$SOURCE/." .', mounts: { SOURCE } };
    return this.shell.require('The workspace could not be copied', into.root, job, signal);
  }

  private async unpack(archive: Buffer, into: Workspace, signal: AbortSignal): Promise<void> {
    if (archive.toString('latin1', 0, 4) === 'PK\u0003\u0004') {
      const { unzip } = await import('./unzip.ts');
      return unzip(archive, into, this.sandbox.settings.TENON_SANDBOX_DISK_MB * megabyte).catch(
        (error: NodeJS.ErrnoException) => {
          // Node's own message would show the path on the volume.
          throw new TenonError(
            'tool_failed',
            `${unreadable}: ${error.syscall ? error.code : messageOf(error)}`,
          );
        },
      );
    }
    const UPLOAD = { path: this.sandbox.scratch.newPath(), at: '/upload' };
    try {
      await writeFiles(UPLOAD.path, { archive });
      await this.shell.require(unreadable, into.root, { command: untar, mounts: { UPLOAD } }, signal);
    } finally {
      await removeFolder(UPLOAD.path);
    }
  }
}
