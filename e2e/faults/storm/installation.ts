import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pause, type Variables } from '@tenon/runtime';
import { readKey } from '@tenon/servers';
import { type Json, Launched, sql, testPort, TestTenon } from '@tenon/testing';
import { type Server, type Service, services } from './plan.ts';
import { until } from './until.ts';

/** `tenon up --split` on servers of its own, and a second replica of each service that a run passes through. */
export class Installation {
  readonly tenon: TestTenon;
  readonly gateways: string[] = [];
  private readonly seconds: { service: Service; launched: Launched }[] = [];
  private readonly keepers: Promise<void>[] = [];
  private stopping = false;

  constructor() {
    this.tenon = new TestTenon({
      split: true,
      embeddedPostgres: true,
      variables: { TENON_DRAIN_SECONDS: '1' },
    });
  }

  /** All that every service has logged. */
  get log(): string {
    const all = [this.tenon.launcher, ...this.seconds.map(({ launched }) => launched)];
    return all.map(({ stderr }) => stderr).join('');
  }

  async start(): Promise<void> {
    const { tenon } = this;
    await tenon.start();
    const port = await testPort();
    this.gateways.push(tenon.url, `http://127.0.0.1:${port}`);
    const control = { ...tenon.variables, ...tenon.planeVariables('control'), TENON_PORT: String(port) };
    const tenant = { ...tenon.planeVariables('tenant'), TENON_VOLUME: join(tenon.home, 'volume-2') };
    for (const service of services)
      this.keepers.push(this.keepRunning(service, service === 'tool-executor' ? tenant : control));
    await this.untilServing();
  }

  async stop(): Promise<void> {
    this.stopping = true;
    await Promise.all(this.seconds.map(({ launched }) => launched.stop()));
    await Promise.all(this.keepers);
    await this.tenon.stop();
  }

  pid(service: Service, replica: number): number {
    if (replica === 0) return this.tenon.pid(service);
    return this.seconds.findLast((second) => second.service === service)?.launched.process.pid as number;
  }

  /** Postgres has a process for each connection. The parent is first, and is read before its children. */
  *processesOf(server: Server): Generator<number> {
    const parent = this.tenon.pid(server);
    yield parent;
    for (const file of globSync('/proc/[0-9]*/stat')) {
      try {
        const [, pid, ppid] = /^(\d+) .*\) \w (\d+)/s.exec(readFileSync(file, 'utf8')) ?? [];
        if (Number(ppid) === parent) yield Number(pid);
      } catch {
        // It has just ended.
      }
    }
  }

  async untilServing(): Promise<void> {
    for (const service of services) {
      for (const replica of [0, 1]) {
        const serves = (): boolean =>
          this.log.includes(`"pid":${this.pid(service, replica)},"msg":"${service} is serving"`);
        await until(`replica ${replica} of ${service} serves`, serves);
      }
    }
    for (const url of this.gateways)
      await until(`${url} is ready`, (signal) =>
        fetch(`${url}/readyz`, { signal }).then(
          ({ ok }) => ok,
          () => false,
        ),
      );
  }

  /** Queries as the superuser. */
  sql(text: string, values?: unknown[]): Promise<Json[]> {
    const { host } = new URL(this.tenon.planeVariables('control').TENON_DATABASE_URL ?? '');
    const password = readKey(this.tenon.home, 'postgres-superuser');
    return sql(`postgres://postgres:${password}@${host}/tenon`, text, values);
  }

  /** Does for a second replica what the launcher does for the first. The channel ends it should this process die. */
  private async keepRunning(service: Service, variables: Variables): Promise<void> {
    while (!this.stopping) {
      const launched = Launched.tenon(['serve', service], variables, {
        stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      });
      this.seconds.push({ service, launched });
      await pause((await launched.exited) ? 1000 : 100);
    }
  }
}
