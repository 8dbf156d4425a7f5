import websocket from '@fastify/websocket';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { Bus, BusServer, KeepErrors, openWire } from '@tenon/bus';
import { limits, newId } from '@tenon/contracts';
import { drainSeconds, GatewayAddress, nestOptions, rootModule, type StartService } from '@tenon/runtime';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { GatewayModule } from './gateway.module.ts';
import { sendError, UnroutedRequests } from './http/errors.ts';
import { Traffic } from './http/traffic.ts';

/** Those whose X-Forwarded-For is believed. */
const Proxies = z.object({
  TENON_TRUSTED_PROXIES: z
    .string()
    .transform((list) => list.split(',').map((entry) => entry.trim()))
    .pipe(z.array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()])))
    .optional(),
});

export const start: StartService = async (environment) => {
  const { TENON_HOST, TENON_PORT } = environment.read(GatewayAddress);
  const wire = await openWire(environment);
  const bus = new Bus(wire);
  const adapter = new FastifyAdapter({
    bodyLimit: limits.bodyBytes,
    routerOptions: { maxParamLength: 4096 },
    trustProxy: environment.read(Proxies).TENON_TRUSTED_PROXIES,
    exposeHeadRoutes: false,
    genReqId: () => newId('req'),
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => sendError(error, reply),
  });
  const traffic = new Traffic(adapter.getInstance());
  await adapter.getInstance().register(websocket, { options: { maxPayload: limits.bodyBytes } });

  const app = await NestFactory.create<NestFastifyApplication>(
    rootModule(GatewayModule, environment, bus),
    adapter,
    {
      ...nestOptions,
      bodyParser: false,
    },
  );
  app.useGlobalFilters(new UnroutedRequests());
  const server = app.connectMicroservice(
    { strategy: new BusServer(wire, { service: 'gateway' }) },
    { deferInitialization: true },
  );
  server.useGlobalFilters(new KeepErrors());
  // The HTTP application runs the lifecycle hooks, so the bus side must not run them again.
  (server as unknown as { setIsInitHookCalled(called: boolean): void }).setIsInitHookCalled(true);
  await app.init();
  await app.startAllMicroservices();
  await app.listen(TENON_PORT, TENON_HOST);
  return {
    bus: wire,
    async close() {
      await traffic.drain(drainSeconds(environment));
      await app.close();
      bus.close();
      await wire.close();
    },
  };
};
