import { z } from 'zod';
import type { Plane } from '../procedure.ts';
import { TenantCode } from '../tenants.ts';

/** The tenant plane's one inbound call. It is no `route()`, since it has a port that no ingress exposes. */
export const joinPath = '/internal/join';

/** The bearer token must have been made for this audience, which the API server itself does not accept. */
export const joinAudience = 'tenon';

/** The one service account of a tenant's namespace that may join. */
export const toolsAccount = 'tenon-tools';

export const JoinRequest = z.strictObject({
  /** Absent for the shared pool. */
  tenant: TenantCode.optional(),
});
export type JoinRequest = z.infer<typeof JoinRequest>;

export interface Admission {
  plane: Plane;
  nats_url: string;
  credential: string;
  /** Seconds. NATS closes the credential's connections then. */
  expires_in: number;
}

/** `TENON_PLANE`, which joining sets in a pod. */
export const PlaneVariable = z
  .string()
  .regex(/^(pool|t\.[a-z0-9]+)$/, 'Expected "pool", or "t." and a tenant’s id')
  .default('pool');
