import type { z } from 'zod';

export type ControlService = 'gateway' | 'session' | 'model-router' | 'memory' | 'scheduler';
export type TenantService = 'tool-executor' | 'mcp-proxy';
export type ServiceName = ControlService | TenantService;

/** One request and answer over the bus, with any number of chunks before the answer. */
export interface Procedure<Input = unknown, Output = unknown, Chunk = unknown> {
  service: ServiceName;
  name: string;
  /** Present for the tenant plane, whose answers are outside input. */
  schemas?: { output: z.ZodType<Output>; chunk?: z.ZodType<Chunk> };
  /** Never set: it carries the types. */
  types?: { input: Input; output: Output; chunk: Chunk };
}

export type InputOf<P extends Procedure> = NonNullable<P['types']>['input'];
export type OutputOf<P extends Procedure> = NonNullable<P['types']>['output'];
export type ChunkOf<P extends Procedure> = NonNullable<P['types']>['chunk'];

export function procedure<Input, Output, Chunk = never>(
  service: ControlService,
  name: string,
): Procedure<Input, Output, Chunk> {
  return { service, name };
}

export function tenantProcedure<Input, Output, Chunk = never>(
  service: TenantService,
  name: string,
  schemas: { output: z.ZodType<Output>; chunk?: z.ZodType<Chunk> },
): Procedure<Input, Output, Chunk> {
  return { service, name, schemas };
}

/** A broadcast within the control plane, delivered at most once. */
export interface Topic<Message> {
  subject: string;
  types?: { message: Message };
}

/** A BullMQ queue. Jobs are wake-ups: Postgres says what there is to do, so one may be lost or repeated. */
export interface Job<Data> {
  queue: string;
  types?: { data: Data };
}

/** Where a tenant's tools run: in the shared pool, in the tenant's own namespace, or nowhere. */
export type Plane = 'pool' | `t.${string}` | 'none';

/** What a handler returns. */
export type Reply<P extends Procedure> = Promise<OutputOf<P>>;
