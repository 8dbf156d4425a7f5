import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { Bus } from '@tenon/bus';
import { accessChanged, TenonError } from '@tenon/contracts';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { sendError } from '../http/errors.ts';
import { PublicAddress } from '../mcp/public-address.ts';
import { type Access, AccessStore } from './access.store.ts';
import { type Credential, credentialOf } from './credential.ts';

/**
 * Which pages may call the API. A preflight has no credential, so CORS admits the origins of all tenants,
 * and the request itself is held to the list of its own. A page can thus read that its token has expired.
 */
@Injectable()
export class Origins implements OnModuleInit {
  private readonly listed = new LRUCache<'all', Promise<Set<string>>>({
    max: 1,
    ttl: 2000,
    memoMethod: async () => new Set(await this.store.listedOrigins()),
  });

  constructor(
    private readonly host: HttpAdapterHost<FastifyAdapter>,
    private readonly store: AccessStore,
    private readonly address: PublicAddress,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.bus.subscribe(accessChanged, () => this.listed.clear());
    this.host.httpAdapter.getInstance<FastifyInstance>().addHook('onRequest', (request, reply, next) => {
      const origin = request.headers.origin && credentialOf(request.headers).origin;
      if (!origin) return next();
      this.answerCors(origin, request, reply).then(
        (answered) => answered || next(),
        (error: unknown) => sendError(error, reply),
      );
    });
  }

  check({ origin }: Credential, access: Access | undefined): void {
    if (!origin || origin === this.address.origin || access?.allowed_origins?.includes(origin)) return;
    throw refusal(origin);
  }

  /** True if the request was a preflight, and so needs no route. */
  private async answerCors(origin: string, request: FastifyRequest, reply: FastifyReply): Promise<boolean> {
    const isListed = (await this.listed.memo('all')).has(origin);
    void reply.header('vary', 'origin');
    if (isListed) {
      void reply.headers({
        'access-control-allow-origin': origin,
        'access-control-expose-headers': 'content-disposition, etag, retry-after, x-request-id, x-tenon-run',
      });
    }
    if (request.method !== 'OPTIONS') return false;
    if (!isListed) throw refusal(origin);
    void reply
      .headers({
        'access-control-allow-methods': 'GET, POST, PUT, PATCH, DELETE',
        'access-control-allow-headers': request.headers['access-control-request-headers'] ?? '',
        'access-control-max-age': '7200',
      })
      .status(204)
      .send();
    return true;
  }
}

function refusal(origin: string): TenonError {
  return new TenonError('forbidden', `Origin: ${origin} is not among the tenant’s allowed_origins.`);
}
