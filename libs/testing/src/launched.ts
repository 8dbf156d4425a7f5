import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { packageRoot, pause, type Variables } from '@tenon/runtime';

export const tenonBin: string = join(packageRoot, 'bin/tenon.js');

/** Only what programs need to be found and fetched. No TENON_ URL or provider variable reaches a test. */
export function cleanVariables(): Variables {
  const wanted = /^(PATH|HOME|TMPDIR|LANG|XDG_CACHE_HOME|TENON_CACHE|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+)$/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => wanted.test(name)));
}

/** A process that a test started, with all that it has printed. */
export class Launched {
  stdout: string = '';
  stderr: string = '';
  readonly process: ChildProcess;
  /** Resolves to the exit code once the output has ended. */
  readonly exited: Promise<number | null>;

  constructor(command: string, args: string[], variables: Variables, options: SpawnOptions = {}) {
    this.process = spawn(command, args, { env: { ...cleanVariables(), ...variables }, ...options });
    this.process.stdout?.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.process.stderr?.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.exited = once(this.process, 'close').then(([code]) => code as number | null);
  }

  static tenon(args: string[], variables: Variables, options?: SpawnOptions): Launched {
    return new Launched(process.execPath, [tenonBin, ...args], variables, options);
  }

  async untilPrinted(text: string): Promise<this> {
    while (!this.stdout.includes(text) && !this.stderr.includes(text)) {
      if (this.process.exitCode !== null || this.process.signalCode)
        throw new Error(`Ended before "${text}":\n${this.stderr}`);
      await pause(20);
    }
    return this;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    if (this.process.kill(signal)) await once(this.process, 'exit');
  }
}
