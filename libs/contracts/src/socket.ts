import { z } from 'zod';
import type { Failure } from './errors.ts';
import { Seq, type SessionEvent } from './events.ts';
import { Id } from './ids.ts';
import { ApprovalDecision } from './permissions/approvals.ts';
import { route } from './route.ts';
import { AgentWork } from './runs.ts';
import { TenantCode } from './tenants.ts';
import { UserId } from './users.ts';

/** The client's own label for a frame. The `result` or `error` that answers it repeats it. */
const id = z.union([z.string().max(200), z.number()]).optional();

export const ClientFrame = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('auth'),
    id,
    key: z.string().max(16_384),
    user: UserId.optional(),
    tenant: TenantCode.optional(),
  }),
  AgentWork.extend({ type: z.literal('run'), id, session_id: Id, idempotency_key: Id.optional() }),
  z.strictObject({ type: z.literal('subscribe'), id, session_id: Id, after: Seq.default(0) }),
  z.strictObject({ type: z.literal('unsubscribe'), id, session_id: Id }),
  z.strictObject({ type: z.literal('cancel'), id, run_id: Id }),
  ApprovalDecision.extend({ type: z.literal('approval'), id, approval_id: Id }),
  z.strictObject({ type: z.literal('listen'), id }),
  z.strictObject({ type: z.literal('ping'), id }),
]);
export type ClientFrame = z.infer<typeof ClientFrame>;

export type ServerFrame =
  | SessionEvent
  | { type: 'delivery'; delivery_id: string; event: string; text: string }
  | { type: 'result'; id: ClientFrame['id']; data: unknown }
  | { type: 'error'; id: ClientFrame['id']; error: Failure };

export const openSocket = route({
  service: 'gateway',
  name: 'openSocket',
  method: 'GET',
  path: '/v1/ws',
  summary:
    'Runs, events, approvals and cancel over a WebSocket; the key comes in a header or in the first frame',
  roles: 'anyone',
});
