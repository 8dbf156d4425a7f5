import { Injectable } from '@nestjs/common';
import type { ToolResult } from '@tenon/contracts';
import { diskUsage, megabyte, Sandbox } from '@tenon/sandbox';
import type { Workspace } from './workspace.ts';

const settleMs = 250;

/** Knows which workspaces are over their size. Measuring reads every folder, so no call that has room waits for it. */
@Injectable()
export class Quota {
  readonly refusal: ToolResult;
  private readonly limitMb: number;
  private readonly full = new Set<string>();
  /** Being measured, and whether they have changed again since. */
  private readonly measuring = new Map<string, boolean>();

  constructor(sandbox: Sandbox) {
    this.limitMb = sandbox.settings.TENON_SANDBOX_DISK_MB;
    this.refusal = {
      status: 'error',
      output: `The workspace is over its limit of ${this.limitMb} MB. No file can be written until some are removed.`,
    };
  }

  async isFull({ root }: Workspace): Promise<boolean> {
    return this.full.has(root) && (await this.measure(root));
  }

  noteFull({ root }: Workspace): void {
    this.full.add(root);
  }

  noteChange(workspace: Workspace): void {
    const { root } = workspace;
    const alreadyMeasuring = this.measuring.has(root);
    this.measuring.set(root, alreadyMeasuring);
    if (alreadyMeasuring) return;
    const measure = async (): Promise<void> => {
      await this.measure(root);
      const changedAgain = this.measuring.get(root);
      this.measuring.delete(root);
      if (changedAgain) this.noteChange(workspace);
    };
    setTimeout(() => void measure(), settleMs).unref();
  }

  private async measure(root: string): Promise<boolean> {
    const isFull = (await diskUsage(root)) > this.limitMb * megabyte;
    if (isFull) this.full.add(root);
    else this.full.delete(root);
    return isFull;
  }
}
