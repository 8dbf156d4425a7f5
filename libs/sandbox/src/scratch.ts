import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot, randomToken } from '@tenon/runtime';
import { removeFolder } from './folders.ts';

/** In a container, a restarted process has the same id as before. */
const thisProcess = `${process.pid}-${randomToken().slice(0, 8)}`;

/** One service's temporary folders. They hold granted secrets, so those of a killed process go at the next start. */
export class Scratch {
  readonly root: string;
  /** A copy, since the command's user may have no way into the place where Tenon is installed. */
  readonly supervisor: string;
  private readonly parent: string;

  constructor(volume: string) {
    mkdirSync(join(volume, 'tenon-scratch'), { recursive: true, mode: 0o700 });
    this.parent = realpathSync(join(volume, 'tenon-scratch'));
    this.root = join(this.parent, `${thisProcess}-${randomToken().slice(0, 8)}`);
    this.supervisor = join(this.root, 'supervise.pl');
    mkdirSync(this.root, { mode: 0o700 });
    copyFileSync(launcherScript('supervise.pl'), this.supervisor);
    chmodSync(this.supervisor, 0o444);
  }

  /** An unguessable path that does not exist yet. */
  newPath(): string {
    return join(this.root, randomToken().slice(0, 20));
  }

  async removeAbandoned(): Promise<void> {
    for (const name of readdirSync(this.parent)) {
      const pid = Number.parseInt(name);
      const inUse = pid === process.pid ? name.startsWith(thisProcess) : existsSync(`/proc/${pid}`);
      if (!inUse) await removeFolder(join(this.parent, name));
    }
  }
}

export function launcherScript(name: string): string {
  return join(packageRoot, 'libs/sandbox/launcher', name);
}
