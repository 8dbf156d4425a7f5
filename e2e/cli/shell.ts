import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Variables } from '@tenon/runtime';
import { type Api, type Json, Launched } from '@tenon/testing';

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A user's shell: a folder of its own, which is also TENON_HOME, and perhaps a credential in the environment. */
export class Shell implements Disposable {
  readonly folder: string = mkdtempSync(join(tmpdir(), 'tenon-cli-'));
  readonly variables: Variables;

  constructor(api?: Api, variables: Variables = {}) {
    this.variables = { TENON_HOME: this.folder, TENON_URL: api?.url, TENON_KEY: api?.key, ...variables };
  }

  write(path: string, content: string | Uint8Array): void {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
  }

  /** A string is split at its spaces. */
  start(command: string | string[], input: string = ''): Launched {
    const args = typeof command === 'string' ? command.split(' ') : command;
    const launched = Launched.tenon(args, this.variables, { cwd: this.folder });
    launched.process.stdin?.end(input);
    return launched;
  }

  async run(command: string | string[], input?: string): Promise<Finished> {
    const launched = this.start(command, input);
    return { code: await launched.exited, stdout: launched.stdout, stderr: launched.stderr };
  }

  /** The output of a command that must succeed. */
  async text(command: string | string[], input?: string): Promise<string> {
    const { code, stdout, stderr } = await this.run(command, input);
    if (code !== 0) throw new Error(`tenon ${String(command)} exited with ${code}: ${stderr}`);
    return stdout.trimEnd();
  }

  async json(command: string): Promise<Json> {
    return JSON.parse(await this.text(`${command} --json`));
  }

  [Symbol.dispose](): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
