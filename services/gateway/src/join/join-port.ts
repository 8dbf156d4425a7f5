import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { joinPath, JoinRequest, newId, TenonError, validate } from '@tenon/contracts';
import { Environment, GatewayAddress } from '@tenon/runtime';
import { TenantsStore } from '@tenon/tenancy';
import { fastify, type FastifyInstance } from 'fastify';
import { z } from 'zod';
import { sendError } from '../http/errors.ts';
import { Admissions } from './admissions.ts';

const PortVariables = GatewayAddress.extend({
  TENON_JOIN_PORT: z.coerce.number().int().min(1).max(65_535).optional(),
});

/** A server of its own, so that tool pods reach nothing else of the gateway, and an ingress never reaches this. */
@Injectable()
export class JoinPort implements OnApplicationBootstrap, OnModuleDestroy {
  private server?: FastifyInstance;

  constructor(
    private readonly environment: Environment,
    private readonly tenants: TenantsStore,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { TENON_HOST: host, TENON_JOIN_PORT: port } = this.environment.read(PortVariables);
    if (!port) return;
    const admissions = new Admissions(this.environment, this.tenants);
    this.server = fastify({ bodyLimit: 1024, requestTimeout: 10_000, genReqId: () => newId('req') })
      .setErrorHandler((error, _request, reply) => sendError(error, reply))
      .post(joinPath, ({ headers, body }) => {
        const token = /^Bearer (\S+)$/.exec(headers.authorization ?? '')?.[1];
        if (!token) throw new TenonError('unauthenticated', 'Send a service account’s token as the bearer.');
        return admissions.admit(token, validate(JoinRequest, body ?? {}, 'body'));
      });
    await this.server.listen({ host, port });
  }

  async onModuleDestroy(): Promise<void> {
    await this.server?.close();
  }
}
