import { Bus, openWire } from '@tenon/bus';
import { type Attribution, callModel, type ModelAnswer, type ModelRequest } from '@tenon/contracts';
import { Environment } from '@tenon/runtime';
import type { TestTenant, TestTenon } from '@tenon/testing';
import { afterAll, beforeAll } from 'vitest';

export interface RouterClient {
  bus: Bus;
  ask(tenant: TestTenant, prompt?: object, more?: object): Promise<ModelAnswer>;
}

export function from({ id }: TestTenant): Attribution {
  return { caller: { tenant: id, role: 'service', user: null, groups: [], key: null }, origin: {} };
}

export function requestOf(tenant: TestTenant, prompt: object = {}, more: object = {}): ModelRequest {
  const messages = [{ role: 'user' as const, parts: [{ type: 'text' as const, text: 'hello' }] }];
  return {
    ...from(tenant),
    model: 'main:big',
    prompt: { system: '', tools: [], messages, ...prompt },
    ...more,
  };
}

/** Calls the router over the bus, as the other services do. */
export function useRouter(tenon: TestTenon): RouterClient {
  const client = {
    ask: (tenant, prompt, more) => client.bus.call(callModel, requestOf(tenant, prompt, more)),
  } as RouterClient;
  let wire: Awaited<ReturnType<typeof openWire>>;
  beforeAll(async () => {
    wire = await openWire(new Environment(tenon.planeVariables('control')));
    client.bus = new Bus(wire);
  });
  afterAll(async () => {
    client.bus.close();
    await wire.close();
  });
  return client;
}
