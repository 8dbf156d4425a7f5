import { existsSync, readFileSync } from 'node:fs';
import { pause } from '@tenon/runtime';
import { Api } from '@tenon/testing';
import { Redis } from 'ioredis';
import type { Installation } from './installation.ts';
import type { Model } from './outside.ts';
import type { Fault, Server } from './plan.ts';
import { until } from './until.ts';

/** Longer than a run's lease and a budget's hold. */
const pauseMs = 11_000;
const leastOutageMs = 2000;
const badSpellMs = 3000;

export interface Strike {
  fault: Fault;
  at: Date;
  /** For an outage: how long the API took over its first answer, and over the next. */
  answerMs?: [number, number];
}

/** Strikes, and resolves once the fault is over. */
export class Faults {
  readonly strikes: Strike[] = [];

  constructor(
    private readonly installation: Installation,
    private readonly model: Model,
    private readonly key: string,
  ) {}

  async strike(fault: Fault, beside: Fault[]): Promise<void> {
    const strike: Strike = { fault, at: new Date() };
    this.strikes.push(strike);
    if ('replica' in fault) {
      const pid = this.installation.pid(fault.target, fault.replica);
      if (fault.kind === 'pause') return whileStopped([pid], () => pause(pauseMs));
      signal(pid, fault.kind === 'kill' ? 'SIGKILL' : 'SIGTERM');
      await until(
        `${fault.target} is replaced`,
        () => this.installation.pid(fault.target, fault.replica) !== pid,
      );
    } else if (fault.target === 'provider') {
      Object.assign(this.model, { fault: fault.kind, faulted: 0 });
      await Promise.all([pause(badSpellMs), until('the provider is asked', () => this.model.faulted > 0)]);
      this.model.fault = undefined;
    } else if (fault.kind === 'empty') {
      const valkey = new Redis(this.installation.tenon.planeVariables('control').TENON_REDIS_URL ?? '');
      await valkey.flushall().finally(() => valkey.disconnect());
    } else {
      const spared = beside.some((other) => other.target === 'gateway' && other.replica === 0) ? 1 : 0;
      const api = new Api(this.installation.gateways[spared] ?? '', this.key, 'ann');
      await this.takeDown(fault.target, fault.kind, async () => {
        const outage = pause(leastOutageMs);
        strike.answerMs = [await timeAnswer(api, fault.target), await timeAnswer(api, fault.target)];
        await outage;
      });
    }
  }

  private async takeDown(
    server: Server,
    how: 'kill' | 'freeze',
    meanwhile: () => Promise<void>,
  ): Promise<void> {
    const { installation } = this;
    if (how === 'freeze') return whileStopped(installation.processesOf(server), meanwhile);
    const killed = installation.tenon.pid(server);
    // The launcher would restart it at once.
    await whileStopped([installation.tenon.launcher.process.pid as number], async () => {
      for (const pid of installation.processesOf(server).toArray()) signal(pid, 'SIGKILL');
      await meanwhile();
    });
    await until(`${server} is replaced`, () => installation.tenon.pid(server) !== killed);
  }
}

/**
 * Without Postgres or NATS the answer must be 503, and without Valkey as ever. The server stays down until the
 * answer has come, so an API that waits for it fails here.
 */
async function timeAnswer(api: Api, down: Server): Promise<number> {
  const wanted = down === 'valkey' ? 201 : 503;
  const { ms } = await until(`the API answers ${wanted} without ${down}`, async (patience) => {
    const started = performance.now();
    const response = await api.send('POST', '/v1/sessions', {}, {}, patience).catch(() => undefined);
    const body = await response?.text();
    if (response?.status === wanted) return { ms: performance.now() - started };
    // A service may be down beside Valkey.
    if (!response || response.status === 503) return undefined;
    throw new Error(`Without ${down}, the API answered ${response.status}: ${body}`);
  });
  return ms;
}

async function whileStopped(pids: Iterable<number>, meanwhile: () => Promise<void>): Promise<void> {
  const stopped: number[] = [];
  try {
    for (const pid of pids) {
      signal(pid, 'SIGSTOP');
      stopped.push(pid);
    }
    // Until one of its threads has taken the signal, the others run on.
    await until('it has stopped', () => readFileSync(`/proc/${stopped[0]}/stat`, 'utf8').includes(') T '), 5);
    await meanwhile();
  } finally {
    for (const pid of stopped) signal(pid, 'SIGCONT');
  }
}

/** A connection's process may end by itself at any moment. */
function signal(pid: number, name: NodeJS.Signals): void {
  // What a pid file gives while it is being written would mean the whole process group.
  if (!pid) throw new Error(`No process to send ${name} to.`);
  try {
    process.kill(pid, name);
  } catch (error) {
    if (existsSync(`/proc/${pid}`)) throw error;
  }
}
