import { Injectable } from '@nestjs/common';
import { TenonError } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import type { RateLimiterRedis } from 'rate-limiter-flexible';

export interface Rate {
  of: string;
  id: string;
  perMinute: number;
}

/** Counts requests in Valkey, for all replicas. While Valkey is down, each replica counts its own. */
@Injectable()
export class RateLimiter {
  private counter?: Promise<RateLimiterRedis>;

  constructor(private readonly jobs: Jobs) {}

  async count(tenant: string, { of, id, perMinute }: Rate): Promise<void> {
    const counter = await (this.counter ??= this.createCounter());
    const { consumedPoints, msBeforeNext } = await counter.consume(`${tenant}:${of}:${id}`);
    if (consumedPoints <= perMinute) return;
    throw new TenonError('rate_limited', `This ${of} may make ${perMinute} requests a minute.`, {
      retry_after: Math.max(Math.ceil(msBeforeNext / 1000), 1),
    });
  }

  /** It never refuses by itself, since each subject has a limit of its own. */
  private async createCounter(): Promise<RateLimiterRedis> {
    const { RateLimiterMemory, RateLimiterRedis } = await import('rate-limiter-flexible');
    const window = { keyPrefix: 'tenon:rate', points: Number.MAX_SAFE_INTEGER, duration: 60 };
    return new RateLimiterRedis({
      ...window,
      storeClient: this.jobs.redis,
      insuranceLimiter: new RateLimiterMemory(window),
    });
  }
}
