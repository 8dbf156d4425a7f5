import { Catch, type RpcExceptionFilter, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { MicroserviceOptions } from '@nestjs/microservices';
import { drainSeconds, type Environment, nestOptions, rootModule, type RunningService } from '@tenon/runtime';
import { type Observable, throwError } from 'rxjs';
import { z } from 'zod';
import { BusServer, type ServerIdentity } from './bus-server.ts';
import { Bus } from './bus.ts';
import { AccountSeed, issueCredential, parseCredential } from './credentials.ts';
import { Wire } from './wire.ts';

const BusVariables = z.object({
  TENON_NATS_URL: z.string().regex(/^(nats|tls):\/\//, 'Expected nats://host:port or tls://host:port'),
  TENON_NATS_CREDENTIAL: z.string().optional(),
  TENON_NATS_ACCOUNT_SEED: AccountSeed.optional(),
});

/** A service of the control plane that has the account's seed signs its own credential. */
export async function openWire(environment: Environment): Promise<Wire> {
  const {
    TENON_NATS_URL,
    TENON_NATS_CREDENTIAL,
    TENON_NATS_ACCOUNT_SEED: seed,
  } = environment.read(BusVariables);
  const credential = TENON_NATS_CREDENTIAL ?? (seed && (await issueCredential(seed)));
  return Wire.open(TENON_NATS_URL, credential ? parseCredential(credential) : undefined);
}

/** Hands every error to the transport, which sends its code. Nest's default would hide it. */
@Catch()
export class KeepErrors implements RpcExceptionFilter<unknown> {
  catch(error: unknown): Observable<never> {
    return throwError(() => error);
  }
}

/** Starts a service that is reached over the bus alone. */
export async function startOnBus(
  module: Type,
  identity: ServerIdentity,
  environment: Environment,
): Promise<RunningService> {
  const wire = await openWire(environment);
  const bus = identity.plane ? [] : [new Bus(wire)];
  const app = await NestFactory.createMicroservice<MicroserviceOptions>(
    rootModule(module, environment, ...bus),
    {
      ...nestOptions,
      strategy: new BusServer(wire, identity, drainSeconds(environment)),
    },
  );
  app.useGlobalFilters(new KeepErrors());
  await app.listen();
  return {
    bus: wire,
    async close() {
      await app.close();
      bus[0]?.close();
      await wire.close();
    },
  };
}
