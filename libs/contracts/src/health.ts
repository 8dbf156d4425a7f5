import { z } from 'zod';
import type { Procedure, ServiceName } from './procedure.ts';
import { route } from './route.ts';

const open = { service: 'gateway', method: 'GET', roles: 'anyone' } as const;
const Healthy = z.object({ status: z.literal('ok') });

export const getLiveness = route({
  ...open,
  name: 'getLiveness',
  path: '/healthz',
  summary: 'Liveness',
  response: Healthy,
});

export const getReadiness = route({
  ...open,
  name: 'getReadiness',
  path: '/readyz',
  summary: 'Answers 200 once a run can be served',
  response: Healthy,
});

export const getOpenApi = route({
  ...open,
  name: 'getOpenApi',
  path: '/openapi.json',
  summary: 'This reference',
  response: z.record(z.string(), z.unknown()),
});

/** Every service answers this once it takes calls. */
export function ping(service: ServiceName): Procedure<null, null, never> {
  return { service, name: 'ping', schemas: { output: z.null() } };
}
