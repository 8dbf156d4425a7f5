import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { messageOf, TenonError } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { Environment, log } from '@tenon/runtime';
import { type Backend, type BackendName, noBackend } from './backend.ts';
import { bubblewrap } from './bubblewrap.ts';
import { Cells } from './cells.ts';
import type { Command, Ending, RunningCommand } from './command.ts';
import { removeFolder, writeFiles } from './folders.ts';
import { landlock, landlockVersion } from './landlock.ts';
import { explain } from './limits.ts';
import { EgressProxy } from './proxy.ts';
import { Scratch } from './scratch.ts';
import { megabyte, Settings } from './settings.ts';
import { describeSystem, type System } from './system.ts';

const howToFix =
  'The operator can allow unprivileged user namespaces for bubblewrap, use Linux 6.7 or later with Landlock, ' +
  'or set TENON_SANDBOX=none to run commands with no isolation.';

/** Runs what a tenant supplies, where it can reach only what it is given. */
@Injectable()
export class Sandbox implements OnModuleDestroy {
  readonly settings: Settings;
  readonly system: System;
  readonly scratch: Scratch;
  private readonly proxy: EgressProxy;
  /** The probe does not hold up the service's start. */
  private readonly cells: Promise<Cells>;

  constructor(environment: Environment, egress: Egress) {
    this.settings = environment.read(Settings);
    this.system = describeSystem(this.settings);
    this.scratch = new Scratch(this.settings.TENON_VOLUME);
    this.proxy = new EgressProxy(egress, this.scratch.root);
    this.cells = this.proxy.listen(this.settings.TENON_SANDBOX_PROXY_PORT).then(() => this.chooseBackend());
    this.cells.catch((error: unknown) => log.warn(messageOf(error)));
    this.scratch.removeAbandoned().catch((err: unknown) => log.warn({ err }, 'removing old folders failed'));
  }

  async onModuleDestroy(): Promise<void> {
    await (await this.cells.catch(() => undefined))?.close();
    await this.proxy.close();
    await removeFolder(this.scratch.root);
  }

  /** Like `start`, this throws `forbidden` with the fix if no back end holds. */
  async backendName(): Promise<BackendName> {
    return (await this.cells).site.backend.name;
  }

  async start(command: Command): Promise<RunningCommand> {
    const texts = [...command.argv, ...Object.entries(command.env ?? {}).flat()];
    if (texts.some((text) => typeof text === 'string' && text.includes('\0')))
      throw new TenonError('invalid_request', 'A command and its variables cannot hold a NUL character.');
    return (await this.cells).start(command);
  }

  /** Runs a command to its end, and hands over its output as it comes. */
  async run(command: Command, onOutput: (text: string) => void): Promise<Ending> {
    return this.follow(await this.start(command), onOutput);
  }

  /** Reads a command's output up to the limit. Resolves once it has ended and all has been handed over. */
  async follow(
    { stdout, stderr, ended, stop }: RunningCommand,
    onOutput: (text: string) => void,
  ): Promise<Ending> {
    let room = this.settings.TENON_SANDBOX_OUTPUT_MB * megabyte;
    const read = [stdout, stderr].map((stream) => {
      stream.setEncoding('utf8').on('data', (text: string) => {
        if (room >= 0) onOutput(text);
        if ((room -= Buffer.byteLength(text)) < 0) stop('output');
      });
      return finished(stream, { writable: false }).catch(() => {});
    });
    const [ending] = await Promise.all([ended, ...read]);
    if (room >= 0) return ending;
    return {
      reason: 'output',
      refusals: ending.refusals,
      message: explain({ reason: 'output' }, this.settings, {}),
    };
  }

  private async chooseBackend(): Promise<Cells> {
    const wanted = this.settings.TENON_SANDBOX;
    if (wanted === 'none') {
      log.warn('TENON_SANDBOX is "none": commands can read and reach whatever this process can');
      return this.cellsUnder(noBackend);
    }
    const candidates = {
      bubblewrap: async () => bubblewrap(this.system),
      landlock: async () => landlock(this.system, await landlockVersion(this.system)),
    };
    const problems: string[] = [];
    for (const name of wanted === 'auto' ? (['bubblewrap', 'landlock'] as const) : [wanted]) {
      try {
        return await this.probe(this.cellsUnder(await candidates[name]()));
      } catch (error) {
        problems.push(`${name}: ${messageOf(error).trim()}`);
      }
    }
    throw new TenonError(
      'forbidden',
      `Commands are refused, since no sandbox holds here (${problems.join('; ')}). ${howToFix}`,
    );
  }

  /** A back end holds if a command runs under it, and cannot read a file that lies beside the workspaces. */
  private async probe(cells: Cells): Promise<Cells> {
    const canary = this.scratch.newPath();
    await writeFiles(canary, { file: '' });
    const script = 'if cat "$0" 2>/dev/null; then echo "a command can read the volume"; exit 1; fi; : > file';
    let output = '';
    const running = await cells.start({
      argv: ['sh', '-c', script, join(canary, 'file')],
      timeoutMs: 60_000,
    });
    const { code, message } = await this.follow(running, (text) => (output += text));
    await removeFolder(canary);
    if (code !== 0)
      throw new Error(output || `${message} Are bwrap and perl in ${this.settings.TENON_SANDBOX_BIN}?`);
    return cells;
  }

  private cellsUnder(backend: Backend): Cells {
    const { settings, system, scratch, proxy } = this;
    return new Cells({ backend, settings, system, scratch, proxy });
  }
}
