import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  getPlatformHealth,
  type HealthCheck,
  messageOf,
  ping,
  type Plane,
  type PlaneHealth,
  type Reply,
  type ServiceName,
} from '@tenon/contracts';
import { Database } from '@tenon/database';
import { Jobs } from '@tenon/jobs';
import { Respond } from '../http/respond.ts';
import { type KnownPlane, PlanesStore } from './planes.store.ts';

const controlServices = ['gateway', 'session', 'model-router', 'memory', 'scheduler'] as const;
const tenantServices = ['tool-executor', 'mcp-proxy'] as const;
const pool: KnownPlane = { plane: 'pool', tenant: null, namespace: null };

/** Answers at the edge, so that it can still tell of a broken bus. */
@Controller()
export class PlatformHealthController {
  constructor(
    private readonly bus: Bus,
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly planes: PlanesStore,
  ) {}

  @Respond(getPlatformHealth)
  async health(): Reply<typeof getPlatformHealth> {
    const [servers, services, planes] = await Promise.all([
      Promise.all([
        check('postgres', () => this.database.ping()),
        check('valkey', () => this.jobs.redis.ping()),
        // This process serves the gateway's calls, so only the bus can fail this one.
        check('nats', () => this.ping('gateway')),
      ]),
      Promise.all(controlServices.map((name) => check(name, () => this.ping(name)))),
      this.checkPlanes(),
    ]);
    return { servers, services, planes };
  }

  private async checkPlanes(): Promise<PlaneHealth[]> {
    const dedicated = await this.planes.dedicated().catch(() => []);
    return Promise.all(
      [pool, ...dedicated].map(async ({ plane, ...whose }) => ({
        ...whose,
        services: await Promise.all(tenantServices.map((name) => check(name, () => this.ping(name, plane)))),
      })),
    );
  }

  private ping(service: ServiceName, plane?: Plane): Promise<null> {
    return this.bus.call(ping(service), null, { plane, timeoutMs: 3000 });
  }
}

async function check(name: string, probe: () => Promise<unknown>): Promise<HealthCheck> {
  const start = performance.now();
  try {
    await probe();
    return { name, status: 'up', latency_ms: Math.round(performance.now() - start), error: null };
  } catch (error) {
    return { name, status: 'down', latency_ms: null, error: messageOf(error) };
  }
}
