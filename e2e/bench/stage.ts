import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { TenonClient } from '@tenon/client';
import { agents, createTenantKey, providers, putTenant } from '@tenon/contracts';
import { packageRoot, pause, type Variables } from '@tenon/runtime';
import { freePort, progress, readKey, runQuietly } from '@tenon/servers';
import { Client } from 'pg';

/** A fresh `tenon up` with default settings, the provider, and any peers, each in a process of its own. */
export class Stage implements AsyncDisposable {
  readonly home: string = mkdtempSync(join(tmpdir(), 'tenon-bench-'));
  url!: string;
  providerUrl!: string;
  tenon!: ChildProcess;
  private variables!: Variables;
  private readonly children: ChildProcess[] = [];

  private constructor(private readonly flags: string[]) {}

  static async open(title: string, variables: Variables = {}, flags: string[] = []): Promise<Stage> {
    console.log(
      `\n${title} (${availableParallelism()} cores, ${cpus()[0]?.model}, Node ${process.versions.node})`,
    );
    const stage = new Stage(flags);
    const [port, providerPort] = [await freePort(), await freePort()];
    stage.url = `http://127.0.0.1:${port}`;
    stage.providerUrl = `http://127.0.0.1:${providerPort}/v1`;
    stage.variables = {
      TENON_HOME: stage.home,
      TENON_PORT: String(port),
      TENON_EGRESS_ALLOW: `127.0.0.1:${providerPort}`,
      ...variables,
    };
    await stage.node([join(packageRoot, '.bench/provider.js'), String(providerPort)], 'listening');
    await stage.startTenon();
    return stage;
  }

  async startTenon(): Promise<void> {
    const profile = process.env.BENCH_PROFILE
      ? ['--cpu-prof', `--cpu-prof-dir=${process.env.BENCH_PROFILE}`]
      : [];
    this.tenon = await this.node(
      [...profile, join(packageRoot, 'bin/tenon.js'), 'up', ...this.flags],
      'Tenon is ready',
      this.variables,
    );
  }

  async stopTenon(): Promise<void> {
    await stop(this.tenon);
  }

  /** A tenant whose default agent uses the provider's model `main:bench`. Returns its admin. */
  async tenant(
    code: string,
    { tenant = {}, agent = {} }: { tenant?: object; agent?: object } = {},
  ): Promise<TenonClient> {
    const platform = new TenonClient({ url: this.url, key: readKey(this.home, 'admin') ?? '' });
    await platform.call(putTenant, { params: { code }, body: tenant });
    const { key } = await platform.call(createTenantKey, { params: { code }, body: { role: 'admin' } });
    const admin = new TenonClient({ url: this.url, key });
    const models = { bench: { pricing: { input: 3, output: 15 } } };
    await admin.call(providers.put, {
      params: { name: 'main' },
      body: { protocol: 'openai', base_url: this.providerUrl, api_key: 'bench-key', models },
    });
    await admin.call(agents.put, {
      params: { name: 'default' },
      body: { model: 'main:bench', permissions: { mode: 'allow' }, ...agent },
    });
    return admin;
  }

  /** Of `tenon`, one of its servers or, when split, a service. */
  pid(name: string): number {
    return Number(readFileSync(join(this.home, 'run', `${name}.pid`), 'utf8'));
  }

  /** Waits for what turns leave to the background, so that it is not charged to the next measurement. */
  async untilQuiet(): Promise<void> {
    const backlog =
      'select from unindexed_runs union all select from audit_entries where seq is null limit 1';
    while ((await this.sql(backlog)).length > 0) await pause(250);
  }

  /** The superuser's URL of a database in Tenon's own Postgres. */
  databaseUrl(name: string = 'tenon'): string {
    const { host } = new URL(
      parseEnv(readFileSync(join(this.home, 'run/control.env'), 'utf8')).TENON_DATABASE_URL ?? '',
    );
    return `postgres://postgres:${readKey(this.home, 'postgres-superuser')}@${host}/${name}`;
  }

  async sql<Row extends object>(text: string, values?: unknown[]): Promise<Row[]> {
    const client = new Client(this.databaseUrl());
    await client.connect();
    return (await client.query<Row>(text, values).finally(() => client.end())).rows;
  }

  /** Starts a script of ./peers, installing that folder's packages first if need be. */
  peer(args: string[], ready: string): Promise<ChildProcess> {
    const cwd = join(packageRoot, 'e2e/bench/peers');
    if (!existsSync(join(cwd, 'node_modules'))) {
      progress('installing the peers (once)');
      runQuietly('npm', ['ci', '--ignore-scripts'], { cwd });
    }
    return this.node(args, ready, { LANGSMITH_TRACING: 'false', NODE_ENV: 'production' }, cwd);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const child of this.children.toReversed()) await stop(child);
    rmSync(this.home, { recursive: true });
  }

  private async node(
    args: string[],
    ready: string,
    variables: Variables = {},
    cwd?: string,
  ): Promise<ChildProcess> {
    const { PATH, HOME, TENON_CACHE, XDG_CACHE_HOME } = process.env;
    const child = spawn(process.execPath, args, {
      cwd,
      env: { PATH, HOME, TENON_CACHE, XDG_CACHE_HOME, ...variables },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.children.push(child);
    await new Promise((resolve, reject) => {
      child.stdout.on('data', (text: Buffer) => text.includes(ready) && resolve(null));
      child.on('exit', () => reject(new Error(`${args.join(' ')} ended early`)));
    });
    return child;
  }
}

async function stop(child: ChildProcess): Promise<void> {
  if (child.kill()) await once(child, 'exit');
}
