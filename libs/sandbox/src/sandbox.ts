import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { messageOf, TenonError } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { Environment, log } from '@tenon/runtime';
import {
  type Backend,
  type BackendName,
  type Confinement,
  type Mount,
  noBackend,
  type Plan,
} from './backend.ts';
import { bubblewrap } from './bubblewrap.ts';
import type { Command, Ending, RunningCommand } from './command.ts';
import { makeCommandFolder, makeParents, removeFolder, writeFiles } from './folders.ts';
import { landlock, landlockVersion } from './landlock.ts';
import { explain, limitsPlan, untilDiskIsFull } from './limits.ts';
import { EgressProxy } from './proxy.ts';
import { launcherScript, Scratch } from './scratch.ts';
import { commandUser, megabyte, Settings } from './settings.ts';
import { startSupervised } from './supervised.ts';
import { describeSystem, type System } from './system.ts';

const howToFix =
  'The operator can allow unprivileged user namespaces for bubblewrap, use Linux 6.7 or later with Landlock, ' +
  'or set TENON_SANDBOX=none to run commands with no isolation.';

/** In a network of its own, a command always finds the proxy here. */
const fixedProxyPort = 3128;

function proxyVariables({ password, port }: { password: string; port: number }): Record<string, string> {
  const url = `http://sandbox:${password}@127.0.0.1:${port}`;
  return { HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url, NODE_USE_ENV_PROXY: '1' };
}

function pathInside(backend: Backend, { at, path }: Mount): string {
  return backend.hasNamespaces ? at : path;
}

/** Runs what a tenant supplies, where it can reach only what it is given. */
@Injectable()
export class Sandbox implements OnModuleDestroy {
  readonly settings: Settings;
  readonly system: System;
  readonly scratch: Scratch;
  private readonly proxy: EgressProxy;
  private readonly running = new Set<RunningCommand>();
  /** The probe does not hold up the service's start. */
  private readonly backend: Promise<Backend>;

  constructor(environment: Environment, egress: Egress) {
    this.settings = environment.read(Settings);
    this.system = describeSystem(this.settings);
    this.scratch = new Scratch(this.settings.TENON_VOLUME);
    this.proxy = new EgressProxy(egress, this.scratch.root);
    this.backend = this.proxy.listen(this.settings.TENON_SANDBOX_PROXY_PORT).then(() => this.chooseBackend());
    this.backend.catch((error: unknown) => log.warn(messageOf(error)));
    this.scratch.removeAbandoned().catch((err: unknown) => log.warn({ err }, 'removing old folders failed'));
  }

  async onModuleDestroy(): Promise<void> {
    await this.backend.catch(() => {});
    await Promise.all([...this.running].map(({ stop, ended }) => (stop(), ended)));
    await this.proxy.close();
    await removeFolder(this.scratch.root);
  }

  /** Like `start`, this throws `forbidden` with the fix if no back end holds. */
  async backendName(): Promise<BackendName> {
    return (await this.backend).name;
  }

  async start(command: Command): Promise<RunningCommand> {
    return this.startUnder(await this.backend, command);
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

  private async chooseBackend(): Promise<Backend> {
    const wanted = this.settings.TENON_SANDBOX;
    if (wanted === 'none') {
      log.warn('TENON_SANDBOX is "none": commands can read and reach whatever this process can');
      return noBackend;
    }
    const candidates = {
      bubblewrap: async () => bubblewrap(this.system),
      landlock: async () => landlock(this.system, await landlockVersion(this.system)),
    };
    const problems: string[] = [];
    for (const name of wanted === 'auto' ? (['bubblewrap', 'landlock'] as const) : [wanted]) {
      try {
        return await this.probe(await candidates[name]());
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
  private async probe(backend: Backend): Promise<Backend> {
    const canary = this.scratch.newPath();
    await writeFiles(canary, { file: '' });
    const script = 'if cat "$0" 2>/dev/null; then echo "a command can read the volume"; exit 1; fi; : > file';
    let output = '';
    const running = await this.startUnder(backend, {
      argv: ['sh', '-c', script, join(canary, 'file')],
      timeoutMs: 60_000,
    });
    const { code, message } = await this.follow(running, (text) => (output += text));
    await removeFolder(canary);
    if (code !== 0)
      throw new Error(output || `${message} Are bwrap and perl in ${this.settings.TENON_SANDBOX_BIN}?`);
    return backend;
  }

  private async startUnder(backend: Backend, command: Command): Promise<RunningCommand> {
    const { argv, env = {}, files = {}, network, interactive = false, signal, timeoutMs } = command;
    if (
      [...argv, ...Object.entries(env).flat()].some((text) => typeof text === 'string' && text.includes('\0'))
    )
      throw new TenonError('invalid_request', 'A command and its variables cannot hold a NUL character.');
    const own = await this.makePrivateFolders(backend, files);
    const [home] = own;
    const mounts = [...(command.mounts ?? []), ...own];
    const pass = network?.hosts.length ? this.proxy.issue(network) : undefined;
    const port = backend.hasNamespaces ? fixedProxyPort : this.proxy.port;
    const proxy = pass && { port, socket: this.proxy.socket, password: pass.password };
    const HOME = pathInside(backend, home);
    const granted = Object.entries(env).map(([name, value]): [string, string] => [
      name,
      typeof value === 'string' ? value.replace(/^~(?=\/)/, () => HOME) : pathInside(backend, value),
    ]);
    const variables = {
      PATH: this.system.searchPath,
      HOME,
      TMPDIR: HOME,
      LANG: 'C.UTF-8',
      // The machine's own git configuration may hold credentials, and git stops if it is refused.
      GIT_CONFIG_NOSYSTEM: '1',
      ...Object.fromEntries(granted),
      ...(proxy && proxyVariables(proxy)),
    };
    const { commandLine, plan } = this.wrap(backend, mounts, proxy);
    const { verdict, ...process } = startSupervised(
      commandLine,
      {
        ...plan,
        ...limitsPlan(this.settings, backend, command),
        argument: argv,
        env: Object.entries(variables).map(([name, value]) => `${name}=${value}`),
        folder: [pathInside(backend, mounts[0] ?? home)],
        merge_output: interactive ? [] : [1],
      },
      interactive,
    );

    const over = new AbortController();
    const timer = timeoutMs === undefined ? undefined : setTimeout(process.stop, timeoutMs, 'time');
    signal?.addEventListener('abort', () => process.stop(), { signal: over.signal });
    if (signal?.aborted) process.stop();
    const growing = command.diskIsFull ? [home] : mounts.filter(({ writable }) => writable);
    untilDiskIsFull(
      this.settings,
      growing.map(({ path }) => path),
      over.signal,
    ).then(
      () => process.stop('disk'),
      () => {},
    );
    const ended = verdict.then((outcome): Ending => {
      over.abort();
      clearTimeout(timer);
      pass?.revoke();
      this.running.delete(running);
      for (const { path } of own)
        removeFolder(path).catch((err: unknown) => log.warn({ err }, 'a temporary folder stays'));
      return {
        ...outcome,
        message: explain(outcome, this.settings, command),
        refusals: [...(pass?.refusals ?? [])],
      };
    });
    const running = { ...process, ended };
    this.running.add(running);
    return running;
  }

  /** HOME is the temporary folder. Granted files are linked into it from a folder that is read-only. */
  private async makePrivateFolders(
    backend: Backend,
    files: Record<string, string>,
  ): Promise<[Mount, ...Mount[]]> {
    const home = { path: this.scratch.newPath(), at: '/tmp', writable: true };
    await makeCommandFolder(home.path);
    if (Object.keys(files).length === 0) return [home];
    const granted = { path: this.scratch.newPath(), at: '/run/granted' };
    await writeFiles(granted.path, files);
    for (const name of Object.keys(files))
      await symlink(join(pathInside(backend, granted), name), await makeParents(home.path, name));
    return [home, granted];
  }

  private wrap(
    backend: Backend,
    folders: Mount[],
    proxy: Confinement['proxy'],
  ): { commandLine: string[]; plan: Plan } {
    const perl = this.system.program('perl');
    const supervisor = { path: this.scratch.supervisor, at: '/run/supervise.pl' };
    const mounts = backend.hasNamespaces ? [...folders, supervisor] : folders;
    const { wrapper, plan } = backend.confine({ mounts, proxy });
    const needed = [...folders, supervisor]
      .map(({ path }) => path)
      .concat(this.system.paths, proxy?.socket ?? []);
    const leaveRoot =
      commandUser === undefined
        ? []
        : [perl, launcherScript('leave-root.pl'), String(commandUser), ...needed, '--'];
    return { commandLine: [...leaveRoot, ...wrapper, perl, pathInside(backend, supervisor)], plan };
  }
}
