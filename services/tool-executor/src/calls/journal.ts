import { glob, mkdir, open, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { ToolResult } from '@tenon/contracts';
import { log, repeat } from '@tenon/runtime';
import { Volume } from '../workspaces/volume.ts';

const dayMs = 24 * 60 * 60 * 1000;
const keepMs = 30 * dayMs;

export interface CallKey {
  tenant: string;
  workspace: string;
  call_id: string;
}

/** A file for each call with effects: empty once it has started, and holding its result once it has ended. */
@Injectable()
export class Journal implements OnModuleInit, OnModuleDestroy {
  private stopPruning?: () => Promise<void>;

  constructor(private readonly volume: Volume) {}

  onModuleInit(): void {
    this.stopPruning = repeat('pruning the journal', dayMs, () => this.prune());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopPruning?.();
  }

  /** True for the one caller that takes the id. The record is on disk before any effect can be. */
  async begin(call: CallKey): Promise<boolean> {
    const file = this.fileOf(call);
    const created = await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    try {
      await writeFile(file, '', { flag: 'wx' });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
      throw error;
    }
    for (let folder = dirname(file); ; folder = dirname(folder)) {
      await using handle = await open(folder);
      await handle.sync();
      if (created === undefined || folder === dirname(created)) return true;
    }
  }

  /** Not synced: a result that a power cut loses or tears reads as unknown, which is safe. */
  async end(call: CallKey, result: ToolResult): Promise<ToolResult> {
    await writeFile(this.fileOf(call), JSON.stringify(result)).catch((err: unknown) =>
      // The disk is full, or the workspace has been removed meanwhile. The caller can still have the result.
      log.warn({ err }, 'a result was not journalled'),
    );
    return result;
  }

  async resultOf(call: CallKey): Promise<ToolResult | undefined> {
    const text = await readFile(this.fileOf(call), 'utf8');
    try {
      return JSON.parse(text) as ToolResult;
    } catch {
      return undefined;
    }
  }

  private fileOf({ tenant, workspace, call_id }: CallKey): string {
    return this.volume.path('journal', tenant, workspace, call_id);
  }

  private async prune(): Promise<void> {
    const cwd = this.volume.path('journal');
    for await (const file of glob('*/*/*', { cwd })) {
      // Its workspace may have been removed meanwhile.
      const found = await stat(join(cwd, file)).catch(() => undefined);
      if (found && Date.now() - found.mtimeMs > keepMs) await rm(join(cwd, file), { force: true });
    }
  }
}
