import { join } from 'node:path';
import type { Piscina } from 'piscina';
import { log } from './log.ts';
import { packageRoot } from './package-root.ts';

/** Runs the default export of `<name>.worker.ts` in threads that start when they are needed, and end when idle. */
export class Threads<Task, Result> {
  private pool?: Promise<Piscina<Task, Result>>;

  constructor(
    private readonly name: string,
    private readonly most: { threads: number; heapMb?: number },
  ) {}

  /** An abort ends the task's thread. */
  async run(task: Task, signal?: AbortSignal): Promise<Result> {
    return (await (this.pool ??= this.createPool())).run(task, { signal });
  }

  async close(): Promise<void> {
    await (await this.pool)?.destroy();
  }

  private async createPool(): Promise<Piscina<Task, Result>> {
    const { Piscina } = await import('piscina');
    const pool = new Piscina<Task, Result>({
      filename: join(packageRoot, `dist/${this.name}.worker.js`),
      minThreads: 0,
      maxThreads: this.most.threads,
      idleTimeout: 30_000,
      resourceLimits: { maxOldGenerationSizeMb: this.most.heapMb },
    });
    // An error in a thread that has no task would otherwise end the process.
    return pool.on('error', (err: unknown) => log.warn({ err }, `a thread for ${this.name} failed`));
  }
}
