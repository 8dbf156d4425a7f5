import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { log } from '@tenon/runtime';
import type { Backend, Confinement, Mount, Plan } from './backend.ts';
import type { Command, Ending, Layout, RunningCommand } from './command.ts';
import { makeCommandFolder, makeParents, removeFolder, writeFiles } from './folders.ts';
import { explain, limitsPlan, untilDiskIsFull } from './limits.ts';
import type { EgressProxy, Pass } from './proxy.ts';
import { launcherScript, type Scratch } from './scratch.ts';
import { commandUser, type Settings } from './settings.ts';
import { startSupervised, type Supervised } from './supervised.ts';
import type { System } from './system.ts';

/** In a network of its own, a command always finds the proxy here. */
const fixedProxyPort = 3128;

/** What cells are built from. */
export interface Site {
  backend: Backend;
  settings: Settings;
  system: System;
  scratch: Scratch;
  proxy: EgressProxy;
}

function pathInside({ backend }: Site, { at, path }: Mount): string {
  return backend.hasNamespaces ? at : path;
}

/** One confinement, set up and waiting for the one command that it will ever run. */
export class Cell {
  /** Resolves once its processes are gone, whether or not it ran a command. */
  readonly closed: Promise<unknown>;
  isClosed = false;
  private readonly home: Mount;
  private readonly mounts: Mount[];
  private readonly pass?: Pass;
  private readonly proxy: Confinement['proxy'];
  private readonly plan: Plan;
  private readonly supervised: Supervised;

  private constructor(
    private readonly site: Site,
    { mounts = [], network, interactive = false }: Layout,
    own: [home: Mount, ...Mount[]],
  ) {
    this.home = own[0];
    this.mounts = [...mounts, ...own];
    this.pass = network?.hosts.length ? site.proxy.issue(network) : undefined;
    const port = site.backend.hasNamespaces ? fixedProxyPort : site.proxy.port;
    this.proxy = this.pass && { port, socket: site.proxy.socket, password: this.pass.password };
    const { commandLine, plan } = this.confine();
    this.plan = { ...plan, merge_output: interactive ? [] : [1] };
    this.supervised = startSupervised(commandLine, interactive);
    this.closed = this.supervised.verdict.then(() => {
      this.isClosed = true;
      this.pass?.revoke();
      for (const { path } of own)
        removeFolder(path).catch((err: unknown) => log.warn({ err }, 'a temporary folder stays'));
    });
  }

  /** HOME is the temporary folder. Granted files are linked into it from a folder that is read-only. */
  static async build(site: Site, layout: Layout): Promise<Cell> {
    const { files = {} } = layout;
    const home = { path: site.scratch.newPath(), at: '/tmp', writable: true };
    await makeCommandFolder(home.path);
    if (Object.keys(files).length === 0) return new Cell(site, layout, [home]);
    const granted = { path: site.scratch.newPath(), at: '/run/granted' };
    await writeFiles(granted.path, files);
    for (const name of Object.keys(files))
      await symlink(join(pathInside(site, granted), name), await makeParents(home.path, name));
    return new Cell(site, layout, [home, granted]);
  }

  close(): Promise<unknown> {
    this.supervised.stop();
    return this.closed;
  }

  run(command: Command): RunningCommand {
    const { backend, settings } = this.site;
    const { send, verdict, ...running } = this.supervised;
    send({
      ...this.plan,
      ...limitsPlan(settings, backend, command),
      argument: command.argv,
      env: Object.entries(this.variables(command)).map(([name, value]) => `${name}=${value}`),
      folder: [pathInside(this.site, this.mounts[0] ?? this.home)],
    });
    const stopWatching = this.watch(command);
    const ended = verdict.then((outcome): Ending => {
      stopWatching();
      return {
        ...outcome,
        message: explain(outcome, settings, command),
        refusals: [...(this.pass?.refusals ?? [])],
      };
    });
    return { ...running, ended };
  }

  /** Keeps the limits that the supervisor does not. Returns what ends the watch. */
  private watch({ signal, timeoutMs, disk }: Command): () => void {
    const { stop } = this.supervised;
    const over = new AbortController();
    const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs, 'time');
    signal?.addEventListener('abort', () => stop(), { signal: over.signal });
    if (signal?.aborted) stop();
    const metered = disk ? [this.home] : this.mounts.filter(({ writable }) => writable);
    const folders = metered.map(({ path }) => path);
    void untilDiskIsFull(this.site.settings, folders, over.signal).then(
      () => stop('disk'),
      () => {},
    );
    return () => {
      over.abort();
      clearTimeout(timer);
    };
  }

  private variables({ env = {} }: Command): Record<string, string> {
    const HOME = pathInside(this.site, this.home);
    const granted = Object.entries(env).map(([name, value]): [string, string] => [
      name,
      typeof value === 'string' ? value.replace(/^~(?=\/)/, () => HOME) : pathInside(this.site, value),
    ]);
    const url = this.proxy && `http://sandbox:${this.proxy.password}@127.0.0.1:${this.proxy.port}`;
    return {
      PATH: this.site.system.searchPath,
      HOME,
      TMPDIR: HOME,
      LANG: 'C.UTF-8',
      // The machine's own git configuration may hold credentials, and git stops if it is refused.
      GIT_CONFIG_NOSYSTEM: '1',
      ...Object.fromEntries(granted),
      ...(url && {
        HTTP_PROXY: url,
        HTTPS_PROXY: url,
        http_proxy: url,
        https_proxy: url,
        NODE_USE_ENV_PROXY: '1',
      }),
    };
  }

  private confine(): { commandLine: string[]; plan: Plan } {
    const { backend, system, scratch } = this.site;
    const perl = system.program('perl');
    const supervisor = { path: scratch.supervisor, at: '/run/supervise.pl' };
    const all = [...this.mounts, supervisor];
    const { wrapper, plan } = backend.confine({
      mounts: backend.hasNamespaces ? all : this.mounts,
      proxy: this.proxy,
    });
    const needed = all.map(({ path }) => path).concat(system.paths, this.proxy?.socket ?? []);
    const leaveRoot =
      commandUser === undefined
        ? []
        : [perl, launcherScript('leave-root.pl'), String(commandUser), ...needed, '--'];
    return { commandLine: [...leaveRoot, ...wrapper, perl, pathInside(this.site, supervisor)], plan };
  }
}
