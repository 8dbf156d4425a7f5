import { drainSeconds, Environment, log } from '@tenon/runtime';

/** Steps to undo, last first, on a signal or when the parent process has gone. */
export class Shutdown {
  private readonly steps: (() => Promise<unknown>)[] = [];
  private readonly graceMs = (60 + drainSeconds(new Environment(process.env))) * 1000;
  private running?: Promise<void>;

  constructor() {
    const exit = (): void => void this.run().then(() => process.exit(0));
    for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, exit);
    // One tenant's stray failure should not end every other tenant's runs.
    process.on('unhandledRejection', (err) => log.error({ err }, 'unhandled rejection'));
  }

  add(step: () => Promise<unknown>): void {
    this.steps.push(step);
  }

  run(): Promise<void> {
    return (this.running ??= this.undo());
  }

  private async undo(): Promise<void> {
    setTimeout(() => process.exit(1), this.graceMs).unref();
    for (let step = this.steps.pop(); step; step = this.steps.pop()) {
      await step().catch((err: unknown) => log.warn({ err }, 'a shutdown step failed'));
    }
  }
}
