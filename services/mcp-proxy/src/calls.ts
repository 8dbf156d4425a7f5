import { Injectable } from '@nestjs/common';
import type { CallContext } from '@tenon/bus';
import { hasCode, type McpOutcome } from '@tenon/contracts';
import { LRUCache } from 'lru-cache';
import { Fault } from './connections/faults.ts';

interface CallKey {
  tenant: string;
  call_id: string;
}

interface RunningCall {
  outcome: Promise<McpOutcome>;
  cancel: AbortController;
  /** The latest caller, who gets the progress. */
  listener: { emit(text: string): void };
}

/**
 * Keeps calls with effects going when their caller dies, so that the next worker gets the true outcome.
 * Memory is enough: no caller sends such a call again, so forgetting one only makes its outcome unknown.
 */
@Injectable()
export class Calls {
  private readonly running = new Map<string, RunningCall>();
  private readonly ended = new LRUCache<string, McpOutcome>({
    ttl: 10 * 60_000,
    max: 10_000,
    maxSize: 64 * 1024 * 1024,
    sizeCalculation: (outcome) => JSON.stringify(outcome).length,
  });

  async once(
    { tenant, call_id }: CallKey,
    { signal, emit }: CallContext<string>,
    send: (context: CallContext<string>) => Promise<McpOutcome>,
  ): Promise<McpOutcome> {
    const key = `${tenant}/${call_id}`;
    const ended = this.ended.get(key);
    if (ended) return ended;
    const call = this.running.get(key) ?? this.start(key, send);
    call.listener.emit = emit;
    signal.addEventListener(
      'abort',
      () => hasCode(signal.reason, 'cancelled') && call.cancel.abort(signal.reason),
    );
    return call.outcome;
  }

  recover(call: CallKey, context: CallContext<string>): Promise<McpOutcome> {
    const lost = new Fault('interrupted', 'The MCP proxy has no record of how this call ended.');
    return this.once(call, context, async () => ({ failure: lost.toJSON() }));
  }

  private start(key: string, send: (context: CallContext<string>) => Promise<McpOutcome>): RunningCall {
    const cancel = new AbortController();
    const listener: RunningCall['listener'] = { emit: () => {} };
    const outcome = send({ signal: cancel.signal, emit: (text) => listener.emit(text) })
      .then((result) => {
        // A call that was turned away for its token may come again with a fresh one.
        if (!('failure' in result && result.failure.kind === 'unauthorized')) this.ended.set(key, result);
        return result;
      })
      .finally(() => this.running.delete(key));
    const call = { outcome, cancel, listener };
    this.running.set(key, call);
    return call;
  }
}
