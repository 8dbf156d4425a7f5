import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { randomToken, type Variables } from '@tenon/runtime';
import { type PostgresUrls, readKey } from '@tenon/servers';
import { Pool } from 'pg';
import { afterAll, beforeAll, expect } from 'vitest';
import { Api } from './api.ts';
import type { Json } from './json.ts';
import { Launched } from './launched.ts';
import type { Protocol, Script, Vendor } from './provider/script.ts';
import { type Endpoint, providerKey, ScriptedProvider } from './provider/scripted-provider.ts';
import { cloneDatabase } from './test-database.ts';
import { testPort } from './test-port.ts';

export interface TenonOptions {
  split?: boolean;
  /** Starts a Postgres of its own, as `tenon up` does for users, instead of cloning the shared template. */
  embeddedPostgres?: boolean;
  variables?: Variables;
}

export interface TenantOptions {
  script?: Script;
  protocol?: Protocol;
  vendor?: Vendor;
  /** Merged into the tenant, its provider `main`, that provider's model `big`, and its agent `default`. */
  tenant?: object;
  provider?: object;
  model?: object;
  agent?: object;
}

export interface TestTenant {
  id: string;
  code: string;
  admin: Api;
  /** A service key. `api.as(user)` acts for a user. */
  api: Api;
  model: Endpoint;
}

/** The built `tenon up` on real servers, with a scripted provider beside it. */
export class TestTenon {
  url!: string;
  platform!: Api;
  provider!: ScriptedProvider;
  postgres?: PostgresUrls;
  launcher!: Launched;
  variables: Variables = {};
  private readonly replicas: Launched[] = [];
  private pool?: Pool;

  constructor(
    private readonly options: TenonOptions = {},
    readonly home: string = mkdtempSync(join(tmpdir(), 'tenon-home-')),
  ) {}

  async start(): Promise<this> {
    this.provider = await ScriptedProvider.start();
    this.postgres = this.options.embeddedPostgres ? undefined : await cloneDatabase();
    const port = await testPort();
    this.url = `http://127.0.0.1:${port}`;
    this.variables = {
      TENON_HOME: this.home,
      TENON_PORT: String(port),
      TENON_DATABASE_URL: this.postgres?.service,
      TENON_EGRESS_ALLOW: this.provider.host,
      TENON_DRAIN_SECONDS: '0',
      ...this.options.variables,
    };
    await this.launch();
    this.platform = new Api(this.url, readKey(this.home, 'admin') ?? '');
    return this;
  }

  async launch(): Promise<void> {
    const args = ['up', ...(this.options.split ? ['--split'] : [])];
    // With a channel to this process, Tenon ends when this process does.
    this.launcher = Launched.tenon(args, this.variables, { stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
    await this.launcher.untilPrinted('Tenon is ready');
  }

  async restart(signal?: NodeJS.Signals): Promise<void> {
    await this.launcher.stop(signal);
    await this.launch();
  }

  async stop(): Promise<void> {
    await this.stopReplicas();
    await this.launcher?.stop();
    await this.pool?.end();
    this.provider?.close();
    rmSync(this.home, { recursive: true, force: true });
  }

  /** A new tenant whose default agent may use its tools and answers from the script. */
  async tenant(options: TenantOptions = {}): Promise<TestTenant> {
    const code = `t-${randomToken().slice(0, 10)}`;
    const { id } = await this.platform.put(`/admin/v1/tenants/${code}`, options.tenant ?? {});
    const keyFor = async (role: string): Promise<Api> =>
      new Api(this.url, (await this.platform.post(`/admin/v1/tenants/${code}/keys`, { role })).key);
    const [admin, api] = [await keyFor('admin'), await keyFor('service')];
    const model = this.provider.serve(
      options.script ?? (({ input }) => `You said: ${input}`),
      options.vendor,
    );
    await admin.put('/v1/providers/main', {
      protocol: options.protocol ?? 'openai',
      base_url: model.url,
      api_key: providerKey,
      profile: options.vendor,
      models: { big: options.model ?? {} },
      ...options.provider,
    });
    await admin.put('/v1/agents/default', {
      model: 'main:big',
      permissions: { mode: 'allow' },
      ...options.agent,
    });
    return { id, code, admin, api, model };
  }

  /** What the launcher gives the services of one plane. */
  planeVariables(plane: 'control' | 'tenant'): Variables {
    return parseEnv(readFileSync(join(this.home, 'run', `${plane}.env`), 'utf8'));
  }

  /** Starts one more replica of a control-plane service. */
  async replica(service: string, variables: Variables = {}): Promise<Launched> {
    const replica = Launched.tenon(['serve', service], {
      ...this.variables,
      ...this.planeVariables('control'),
      ...variables,
    });
    this.replicas.push(replica);
    return replica.untilPrinted('is serving');
  }

  async stopReplicas(): Promise<void> {
    await Promise.all(this.replicas.splice(0).map((replica) => replica.stop()));
  }

  /** Of `postgres`, `valkey`, `nats` or, when split, a service. The launcher restarts what is killed. */
  pid(name: string): number {
    return Number(readFileSync(join(this.home, 'run', `${name}.pid`), 'utf8'));
  }

  kill(name: string, signal: NodeJS.Signals = 'SIGKILL'): void {
    process.kill(this.pid(name), signal);
  }

  async untilReady(): Promise<void> {
    await expect
      .poll(async () => (await fetch(`${this.url}/readyz`).catch(() => undefined))?.status)
      .toBe(200);
  }

  /** Queries as the tables' owner, who sees every tenant. The connection is reused: leave no transaction open. */
  async sql(text: string, values?: unknown[]): Promise<Json[]> {
    this.pool ??= new Pool({ connectionString: this.postgres?.owner }).on('error', () => {});
    return [await this.pool.query(text, values)].flat().at(-1)?.rows ?? [];
  }

  /** Throws if a service has logged an unexpected error since the last check, and forgets the log. */
  checkLog(): void {
    if (!this.launcher) return;
    const lines = this.launcher.stderr.split('\n');
    this.launcher.stderr = lines.pop() ?? '';
    const errors = lines.filter((line) => line.includes('"level":"error"'));
    if (errors.length > 0) throw new Error(`Tenon logged errors:\n${errors.slice(0, 5).join('\n')}`);
  }
}

/** A Tenon for this file alone, which fails if a service logged an unexpected error. */
export function useTenon(options?: TenonOptions): TestTenon {
  const tenon = new TestTenon(options);
  beforeAll(async () => void (await tenon.start()));
  afterAll(async () => {
    await tenon.stop();
    tenon.checkLog();
  });
  return tenon;
}
