import type {
  AgentSpec,
  Caller,
  Document,
  Failure,
  ModelAnswer,
  ModelChoice,
  NewEvent,
  NewLiveEvent,
  PermissionMode,
  Prompt,
  Run,
  RunOptions,
  Scope,
  WaitReason,
} from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import type { SessionRow } from '../sessions/session-row.ts';

/** An event of the session. One that is recorded but not yet committed has no number. */
export type HistoryEvent = NewEvent & { seq?: number; run_id: string | null };

export type Completion = { status: 'completed'; output: string; output_json?: unknown };

export type Outcome =
  | Completion
  | { status: 'failed'; error: Failure }
  | { status: 'cancelled' }
  | { status: 'waiting'; waiting_for: WaitReason[] }
  | { status: 'queued' };

/** An audit entry. Its actor is the run's caller, and `details` must hold no secret. */
export interface AuditNote {
  action: string;
  target: string;
  details: object;
}

/** Changes whenever a call might be judged differently. */
export interface RulesVersion {
  config_version: number;
  permission_mode: PermissionMode | null;
}

/** Calls that are cleared to start, with the rules that they were judged by. */
export interface Start {
  events: NewEvent[];
  audit: AuditNote[];
  rules: RulesVersion;
}

/** Reads an answer as it streams. Aborting the signal withdraws the answer, which then fails with that reason. */
export interface AnswerWatch {
  readonly signal: AbortSignal;
  /** Gets all the text so far. */
  read(text: string): void;
  /** The answer is kept once this has settled. */
  end(text: string): Promise<void>;
}

/** All that the loop and its features know of the world. */
export interface RunContext {
  readonly id: string;
  readonly kind: Run['kind'];
  readonly session: SessionRow;
  /** Who sent the input. */
  readonly caller: Caller;
  readonly options: RunOptions;
  /** Sees what the session's owner owns. */
  readonly scope: Scope;
  readonly config: TenantConfig;
  readonly agent: Document<AgentSpec>;
  /** Aborts on a cancel, and when this worker must let go of the run. */
  readonly signal: AbortSignal;
  readonly history: readonly HistoryEvent[];
  /** As of the last commit, whereas `config` and `agent` stay as the run found them. */
  readonly rulesVersion: RulesVersion;

  /** Adds an event to the history. It becomes durable with the next write. */
  record(event: NewEvent): void;
  /** Adds an entry to the audit. It becomes durable with the next write. */
  audit(note: AuditNote): void;
  /** Makes recorded events durable. Throws if the lease is gone, so call it before any effect. */
  commit(): Promise<void>;
  /** Commits, and marks calls as started. False if the rules have changed, so that none did start. */
  start(start: Start): Promise<boolean>;
  /** Commits, and takes in input that arrived meanwhile. Only between rounds. */
  takeInput(): Promise<void>;
  /** Commits and lets go of the run. False if new input arrived, so that the run goes on. */
  finish(outcome: Outcome): Promise<boolean>;
  /** Shows an event to connected clients without storing it. */
  emit(event: NewLiveEvent): void;
  /** For the next answer alone. */
  watchAnswer(watch: AnswerWatch): void;
  /** Calls the session's model, streams its answer to clients, and records it. */
  answer(prompt: Prompt): Promise<ModelAnswer>;
  /** Calls a model on the side, by default the session's. The run pays, but nothing is shown or recorded. */
  consult(prompt: Prompt, purpose: string, choice?: Partial<ModelChoice>): Promise<ModelAnswer>;
}
