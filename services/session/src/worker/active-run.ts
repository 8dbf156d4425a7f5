import type { Bus } from '@tenon/bus';
import {
  type AgentSpec,
  type Caller,
  callModel,
  cleanText,
  type Document,
  type ModelAnswer,
  type ModelChoice,
  type ModelChunk,
  type ModelRequest,
  type NewEvent,
  type NewLiveEvent,
  type Prompt,
  type ReasoningEffort,
  type Run,
  type RunOptions,
  type Scope,
  textOf,
} from '@tenon/contracts';
import { whileUnavailable } from '@tenon/runtime';
import type { TenantConfig } from '@tenon/tenancy';
import { routerRestartMs } from '../context/windows.ts';
import { eventsOf } from '../loop/history.ts';
import type {
  AnswerWatch,
  AuditNote,
  HistoryEvent,
  Outcome,
  RulesVersion,
  RunContext,
  Start,
} from '../loop/run.ts';
import type { Feed } from '../runs/feed.ts';
import type { SessionRow } from '../sessions/session-row.ts';
import type { Lease } from './lease.ts';
import { LiveAnswer } from './live-answer.ts';

/** Connects the loop to its lease, the model router and the session's followers. */
export class ActiveRun implements RunContext {
  readonly id: string;
  readonly kind: Run['kind'];
  readonly caller: Caller;
  readonly options: RunOptions;
  readonly scope: Scope;
  readonly signal: AbortSignal;
  private streaming?: LiveAnswer;
  private watch?: AnswerWatch;
  /** Above any attempt of an earlier lease, so that followers ignore a worker that was paused and woke. */
  private attempt: number;

  constructor(
    private readonly lease: Lease,
    readonly session: SessionRow,
    readonly config: TenantConfig,
    readonly agent: Document<AgentSpec>,
    private readonly bus: Bus,
    private readonly feed: Feed,
  ) {
    this.id = lease.run.id;
    this.kind = lease.run.kind;
    this.caller = lease.run.caller;
    this.options = lease.run.options;
    this.scope = { tenant: session.tenant_id, owners: [session.owner] };
    this.signal = lease.signal;
    this.attempt = lease.run.lease * 1_000_000;
  }

  get history(): HistoryEvent[] {
    return this.lease.history;
  }

  get rulesVersion(): RulesVersion {
    return this.lease.rules;
  }

  record(event: NewEvent): void {
    this.lease.record(event);
  }

  audit(note: AuditNote): void {
    this.lease.audit(note);
  }

  start(start: Start): Promise<boolean> {
    return this.lease.start(start);
  }

  async commit(): Promise<void> {
    await this.lease.write(false, null);
  }

  async takeInput(): Promise<void> {
    await this.lease.write(true, null);
  }

  finish(outcome: Outcome): Promise<boolean> {
    return this.lease.write(false, outcome);
  }

  emit(...events: NewLiveEvent[]): void {
    if (events.length === 0 || !this.lease.held) return;
    const envelope = { session_id: this.session.id, run_id: this.id, at: new Date().toISOString() };
    const live = events.map((event) => ({ ...event, ...envelope }));
    this.feed.live(this.scope.tenant, this.session.id, {
      live,
      after: this.lease.lastSeq,
      attempt: this.attempt,
    });
  }

  resend(): void {
    this.emit(...(this.streaming?.soFar() ?? []));
  }

  watchAnswer(watch: AnswerWatch): void {
    this.watch = watch;
  }

  async answer(prompt: Prompt): Promise<ModelAnswer> {
    // The id follows from the history, so a worker that takes over streams to the same message.
    const live = new LiveAnswer(
      `${this.id.replace('run', 'msg')}_${eventsOf(this, 'message.assistant').length + 1}`,
    );
    this.streaming = live;
    try {
      const answer = await this.callRouter(prompt, live);
      this.lease.spend(answer.usage);
      await this.watch?.end(live.text);
      this.watch?.signal.throwIfAborted();
      const data = { message_id: live.messageId, text: textOf(answer.parts), ...answer, epoch: prompt.epoch };
      this.record({ type: 'message.assistant', data });
      return answer;
    } catch (error) {
      if (this.lease.cancelled) this.keepPartialText(live);
      else this.restart(live);
      throw error;
    } finally {
      this.streaming = undefined;
      this.watch = undefined;
    }
  }

  async consult(prompt: Prompt, purpose: string, choice?: Partial<ModelChoice>): Promise<ModelAnswer> {
    const answer = await this.callRouter(prompt, undefined, purpose, choice);
    this.lease.spend(answer.usage);
    return answer;
  }

  /** The router retries the provider. The call is repeated here only if the router itself vanished. */
  private callRouter(
    prompt: Prompt,
    live?: LiveAnswer,
    purpose?: string,
    choice?: Partial<ModelChoice>,
  ): Promise<ModelAnswer> {
    const request: ModelRequest = {
      caller: this.caller,
      config_version: this.config.version,
      model: this.session.model ?? this.agent.model ?? null,
      ...choice,
      prompt: {
        reasoning_effort: (this.session.reasoning_effort as ReasoningEffort) ?? undefined,
        ...prompt,
      },
      origin: { agent: this.agent.name, session_id: this.session.id, run_id: this.id, purpose },
      quiet: !live,
    };
    const onChunk = (chunks: ModelChunk[]): void => {
      if (!live) return;
      for (const chunk of chunks) {
        if (chunk.type === 'reset') this.restart(live);
        else this.emit(live.add(chunk));
        this.watch?.read(live.text);
      }
    };
    const signal = live && this.watch ? AbortSignal.any([this.signal, this.watch.signal]) : this.signal;
    return whileUnavailable({ forMs: routerRestartMs, signal }, () => {
      if (live) this.restart(live);
      return this.bus.call(callModel, request, { signal, timeoutMs: Infinity, onChunk });
    });
  }

  private restart(live: LiveAnswer): void {
    if (!live.text && !live.reasoning) return;
    this.attempt++;
    this.emit(live.reset());
  }

  /** The user saw this text, so the model should know that it said it. Partial tool calls are never kept. */
  private keepPartialText({ messageId, text: seen }: LiveAnswer): void {
    const text = cleanText(seen);
    if (text.trim() === '') return;
    const parts = [{ type: 'text', text } as const];
    this.record({
      type: 'message.assistant',
      data: { message_id: messageId, text, parts, stop_reason: 'cancelled' },
    });
  }
}
