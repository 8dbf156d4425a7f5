import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { type Caller, type FunctionResult, isBackend, notFound, type Run } from '@tenon/contracts';
import { log, repeat } from '@tenon/runtime';
import { eventsOf } from '../loop/history.ts';
import type { RunContext } from '../loop/run.ts';
import type { ToolCall, ToolOutcome } from '../loop/tool.ts';
import { Feed } from '../runs/feed.ts';
import { toRun } from '../runs/run-row.ts';
import { ClientCallsStore } from './client-calls.store.ts';

/** The worker that asked keeps a timer for the deadline. This covers the timers of workers that are gone. */
const sweepMs = 10_000;

/** Functions that the client performs. The run parks until it posts a result, or the deadline passes. */
@Injectable()
export class ClientCalls implements OnModuleInit, OnModuleDestroy {
  private stopSweeping?: () => Promise<void>;

  constructor(
    private readonly store: ClientCallsStore,
    private readonly feed: Feed,
  ) {}

  onModuleInit(): void {
    this.stopSweeping = repeat('expiring calls to clients', sweepMs, () => this.expireDue());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopSweeping?.();
  }

  /** Asks the client the first time, and says how the call stands each time after. */
  async ask({ call_id, name, input }: ToolCall, run: RunContext, seconds: number): Promise<ToolOutcome> {
    const call = (await this.store.open(run.scope, run.id, call_id, seconds)) ?? notFound('run', run.id);
    if (call.result) return call.result;
    if (!eventsOf(run, 'function.requested').some(({ data }) => data.call_id === call_id)) {
      const expires_at = new Date(call.expires_at).toISOString();
      const for_backend = isBackend(run.caller);
      run.record({ type: 'function.requested', data: { call_id, name, input, expires_at, for_backend } });
      const expire = (): void =>
        void this.expireDue().catch((err: unknown) =>
          log.warn({ err }, 'could not expire a call to a client'),
        );
      setTimeout(expire, seconds * 1000 + 10).unref();
    }
    return { wait: { type: 'tool_result', id: call_id } };
  }

  async answer(caller: Caller, run: string, { call_id, status, output }: FunctionResult): Promise<Run> {
    const result = { status, output: typeof output === 'string' ? output : JSON.stringify(output) };
    const row = await this.store.answer(caller, run, call_id, result);
    this.feed.wakeWorkers();
    return toRun(row);
  }

  private async expireDue(): Promise<void> {
    for (let due = await this.store.due(); due.length > 0; due = await this.store.due()) {
      for (const call of due) {
        await this.store.expire(call);
        this.feed.wakeWorkers();
      }
    }
  }
}
