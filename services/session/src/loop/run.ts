import type {
  AgentSpec,
  Caller,
  Document,
  Failure,
  ModelAnswer,
  NewEvent,
  NewLiveEvent,
  Prompt,
  Run,
  Scope,
  WaitReason,
} from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import type { SessionRow } from '../sessions/session-row.ts';

/** An event of the session. One that is recorded but not yet committed has no number. */
export type HistoryEvent = NewEvent & { seq?: number; run_id: string | null };

export type Outcome =
  | { status: 'completed'; output: string; output_json?: unknown }
  | { status: 'failed'; error: Failure }
  | { status: 'cancelled' }
  | { status: 'waiting'; waiting_for: WaitReason[] }
  | { status: 'queued' };

/** All that the loop and its features know of the world. */
export interface RunContext {
  readonly id: string;
  readonly kind: Run['kind'];
  readonly session: SessionRow;
  /** Who sent the input. */
  readonly caller: Caller;
  /** Sees what the session's owner owns. */
  readonly scope: Scope;
  readonly config: TenantConfig;
  readonly agent: Document<AgentSpec>;
  /** Aborts on a cancel, and when this worker must let go of the run. */
  readonly signal: AbortSignal;
  readonly history: readonly HistoryEvent[];

  /** Adds an event to the history. It becomes durable with the next write. */
  record(event: NewEvent): void;
  /** Makes recorded events durable. Throws if the lease is gone, so call it before any effect. */
  commit(): Promise<void>;
  /** Commits, and takes in input that arrived meanwhile. Only between rounds. */
  takeInput(): Promise<void>;
  /** Commits and lets go of the run. False if new input arrived, so that the run goes on. */
  finish(outcome: Outcome): Promise<boolean>;
  /** Shows an event to connected clients without storing it. */
  emit(event: NewLiveEvent): void;
  /** Calls the session's model, streams its answer to clients, and records it. */
  answer(prompt: Prompt): Promise<ModelAnswer>;
  /** Calls a model on the side, by default the session's. The run pays, but nothing is shown or recorded. */
  consult(prompt: Prompt, model?: string): Promise<ModelAnswer>;
}
