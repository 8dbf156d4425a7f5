import { z } from 'zod';
import { allow } from '../caller.ts';
import { route } from '../route.ts';

export const HealthCheck = z
  .object({
    name: z.string(),
    status: z.enum(['up', 'down']),
    latency_ms: z.number().nullable(),
    error: z.string().nullable(),
  })
  .meta({ id: 'HealthCheck' });
export type HealthCheck = z.infer<typeof HealthCheck>;

export const PlaneHealth = z.object({
  tenant: z.string().nullable().describe('Null for the shared pool.'),
  namespace: z.string().nullable(),
  services: z.array(HealthCheck),
});
export type PlaneHealth = z.infer<typeof PlaneHealth>;

export const getPlatformHealth = route({
  service: 'gateway',
  name: 'getPlatformHealth',
  method: 'GET',
  path: '/admin/v1/health',
  summary: 'Check the servers, one replica of each service, and each tenant plane',
  roles: allow.platform,
  response: z.object({
    servers: z.array(HealthCheck),
    services: z.array(HealthCheck),
    planes: z.array(PlaneHealth).describe('Only the pool while Postgres is down.'),
  }),
});
