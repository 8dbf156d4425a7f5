import { Injectable } from '@nestjs/common';
import { Environment } from '@tenon/runtime';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { RateLimiter } from '../limits/rate-limiter.ts';

const Variables = z.object({ TENON_SIGN_INS_PER_MINUTE: z.coerce.number().int().min(1).default(300) });

/** Whoever signs in has no credential yet, so these requests are counted by their address. */
@Injectable()
export class SignInLimit {
  private readonly perMinute: number;

  constructor(
    environment: Environment,
    private readonly limiter: RateLimiter,
  ) {
    this.perMinute = environment.read(Variables).TENON_SIGN_INS_PER_MINUTE;
  }

  count({ ip }: FastifyRequest): Promise<void> {
    return this.limiter.count('sign-in', { of: 'address', id: ip, perMinute: this.perMinute });
  }
}
