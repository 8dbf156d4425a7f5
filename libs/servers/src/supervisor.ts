import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { log, pause, SetupError } from '@tenon/runtime';

export interface ChildSpec extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
  name: string;
  command: string;
  args: string[];
  /** A service shares our stderr, and gets a channel whose closing tells it that we died. */
  isService?: boolean;
  /** SIGTERM unless given. */
  stopSignal?: NodeJS.Signals;
}

/** Starts a home's processes, restarts those that die, and records each in `run/<name>.pid`. */
export class Supervisor {
  readonly home: string;
  private readonly children = new Map<string, { spec: ChildSpec; process: ChildProcess; exits: number }>();

  constructor(home: string) {
    for (const folder of ['run', 'logs']) mkdirSync(join(home, folder), { recursive: true, mode: 0o700 });
    this.home = realpathSync(home);
  }

  /** Makes this process the home's only launcher, and ends what a killed one left running. */
  async takeOver(): Promise<void> {
    // Every process of a home works inside it. That tells ours from a stranger that reuses a pid.
    process.chdir(this.home);
    if (!(await this.hasEnded('tenon', 8000))) {
      throw new SetupError(
        `Tenon is already running on ${this.home} (pid ${this.pidOf('tenon')}). Stop it, or set another TENON_HOME.`,
      );
    }
    writeFileSync(this.pidFile('tenon'), `${process.pid}\n`);
    const names = readdirSync(join(this.home, 'run'))
      .filter((file) => file.endsWith('.pid'))
      .map((file) => basename(file, '.pid'));
    await Promise.all(names.filter((name) => name !== 'tenon').map((name) => this.endLeftover(name)));
  }

  start(spec: ChildSpec, exits: number = 0): void {
    const { name, command, args, isService, cwd = this.home, env = {}, uid, gid } = spec;
    const logFile = openSync(this.logFile(name), 'a');
    // Detached, so that Ctrl-C reaches the launcher alone, which then stops everything in order.
    const child = spawn(command, args, {
      cwd,
      env,
      uid,
      gid,
      detached: true,
      stdio: isService ? ['ignore', 1, 2, 'ipc'] : ['ignore', logFile, logFile],
    });
    closeSync(logFile);
    const entry = { spec, process: child, exits };
    this.children.set(name, entry);
    writeFileSync(this.pidFile(name), `${child.pid}\n`);
    child.on('error', (err) => log.error({ err }, `could not start ${name}`));
    child.on('exit', (code, signal) => {
      if (this.children.get(name) !== entry) return;
      log.warn({ code, signal }, `${name} ended; restarting it`);
      entry.exits++;
      setTimeout(
        () => this.children.get(name) === entry && this.start(spec, entry.exits),
        code === null ? 100 : 1000,
      );
    });
  }

  /** Retries a probe until it passes. Gives up once the process has died a few times instead of starting. */
  async untilReady(name: string, probe: () => Promise<unknown>): Promise<void> {
    const deadline = Date.now() + 120_000;
    while (
      await probe().then(
        () => false,
        () => true,
      )
    ) {
      if ((this.children.get(name)?.exits ?? 0) >= 3 || Date.now() > deadline) {
        const tail = readFileSync(this.logFile(name), 'utf8').trim().split('\n').slice(-8).join('\n');
        throw new SetupError(`${name} did not start. ${tail && `${this.logFile(name)} ends with:\n${tail}`}`);
      }
      await pause(25);
    }
  }

  /** Stops the services, then the servers that they use. */
  async stop(): Promise<void> {
    const all = [...this.children.values()];
    this.children.clear();
    for (const group of [
      all.filter(({ spec }) => spec.isService),
      all.filter(({ spec }) => !spec.isService),
    ]) {
      await Promise.all(group.map(({ spec, process }) => this.stopChild(spec, process)));
    }
    if (this.pidOf('tenon') === process.pid) rmSync(this.pidFile('tenon'));
  }

  private async stopChild({ name, stopSignal }: ChildSpec, child: ChildProcess): Promise<void> {
    if (child.kill(stopSignal)) {
      const force = setTimeout(() => child.kill('SIGKILL'), 20_000);
      await once(child, 'exit');
      clearTimeout(force);
    }
    rmSync(this.pidFile(name), { force: true });
  }

  private async endLeftover(name: string): Promise<void> {
    for (const signal of ['SIGINT', 'SIGKILL'] as const) {
      const pid = this.pidOf(name);
      if (pid === undefined) break;
      process.kill(pid, signal);
      await this.hasEnded(name, 10_000);
    }
    rmSync(this.pidFile(name), { force: true });
  }

  private async hasEnded(name: string, withinMs: number): Promise<boolean> {
    const isRunning = (): boolean => ![undefined, process.pid].includes(this.pidOf(name));
    for (let waited = 0; isRunning() && waited < withinMs; waited += 50) await pause(50);
    return !isRunning();
  }

  /** Undefined unless that process is alive and is this home's. */
  private pidOf(name: string): number | undefined {
    try {
      const pid = Number(readFileSync(this.pidFile(name), 'utf8'));
      return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${this.home}/`) ? pid : undefined;
    } catch {
      return undefined;
    }
  }

  private pidFile(name: string): string {
    return join(this.home, 'run', `${name}.pid`);
  }

  private logFile(name: string): string {
    return join(this.home, 'logs', `${name}.log`);
  }
}
