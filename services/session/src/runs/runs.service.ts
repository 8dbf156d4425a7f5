import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type AcceptedRun,
  type NewEvent,
  newId,
  noUsage,
  ownerOf,
  type Run,
  type RunOptions,
  type RunRequest,
  type Scope,
  scopeOf,
  TenonError,
  textOf,
  toParts,
  workerSignals,
} from '@tenon/contracts';
import { currentTrace, sha256 } from '@tenon/runtime';
import { Attachments } from '../files/attachments.ts';
import { StructuredAnswers } from '../structured/structured-answers.ts';
import { Worker } from '../worker/worker.ts';
import { Feed } from './feed.ts';
import { toRun } from './run-row.ts';
import { RunsStore } from './runs.store.ts';

@Injectable()
export class RunsService {
  constructor(
    private readonly store: RunsStore,
    private readonly worker: Worker,
    private readonly feed: Feed,
    private readonly attachments: Attachments,
    private readonly structured: StructuredAnswers,
    private readonly bus: Bus,
  ) {}

  /**
   * Once this returns, the input is durable, and some worker will answer it.
   * With `queueOnly` the run is not started, and it is for the caller to wake the workers.
   */
  async accept(request: RunRequest, { queueOnly = false } = {}): Promise<AcceptedRun> {
    const { caller, session_id, work, idempotencyKey } = request;
    const output_schema = 'output_schema' in work ? await this.structured.accept(caller, work) : undefined;
    const { run, created, interrupted, events, claim } = await this.store.accept(scopeOf(caller), {
      session: session_id,
      run: {
        id: newId('run'),
        kind: 'tool' in work ? 'tool' : 'input' in work ? 'agent' : 'compaction',
        caller,
        options: { output_schema, context: contextOf(request), ...request.options, ...frameOption(work) },
        trace: currentTrace(),
        usage: noUsage,
      },
      event: await inputEvent(request, this.attachments),
      when_busy: 'tool' in work ? 'queue' : work.when_busy,
      idempotency: idempotencyKey
        ? {
            owner: ownerOf(caller),
            key: idempotencyKey,
            request_hash: sha256(JSON.stringify([session_id, work])),
          }
        : null,
      claim: !queueOnly && this.worker.hasRoom,
    });

    this.feed.stored(caller.tenant, events);
    if (interrupted)
      this.bus.publish(workerSignals, {
        type: 'cancel',
        tenant: caller.tenant,
        session_id,
        run_id: interrupted,
      });
    if (claim) this.worker.start(claim);
    const started = claim?.run.id === run.id;
    if (created && !started && !queueOnly) this.feed.wakeWorkers();
    return { run: toRun(started ? claim.run : run), after: run.after_seq, created };
  }

  /** A running run ends a moment later, when its worker has stopped it. */
  async cancel(scope: Scope, id: string): Promise<Run> {
    const { run, events } = await this.store.cancel(scope, id);
    this.feed.stored(scope.tenant, events);
    if (run.status === 'running')
      this.bus.publish(workerSignals, {
        type: 'cancel',
        tenant: scope.tenant,
        session_id: run.session_id,
        run_id: id,
      });
    if (events.length > 0) this.feed.wakeWorkers();
    return toRun(run);
  }
}

function contextOf({ caller, work }: RunRequest): RunOptions['context'] {
  if (!('context' in work) || work.context === undefined) return undefined;
  if (caller.role !== 'admin' && caller.role !== 'service')
    throw new TenonError('forbidden', 'context: only a service or admin key may set this.');
  if (work.when_busy !== 'steer') return work.context;
  throw new TenonError('invalid_request', 'when_busy: context needs a run of its own, so cannot steer.');
}

function frameOption(work: RunRequest['work']): Pick<RunOptions, 'frame'> {
  if (!('input' in work) || 'tool' in work) return {};
  const { goal, constraints, acceptance, when_busy } = work;
  if (!goal && !constraints && !acceptance) return {};
  if (when_busy !== 'steer') return { frame: { goal, constraints, acceptance } };
  throw new TenonError(
    'invalid_request',
    'when_busy: goal, constraints and acceptance need a run of their own, so cannot steer.',
  );
}

/** A direct tool call enters the history as the call that a model would have made. */
async function inputEvent({ caller, work }: RunRequest, attachments: Attachments): Promise<NewEvent> {
  if (!('input' in work)) return { type: 'context.compacting', data: { instructions: work.instructions } };
  const message_id = newId('msg');
  if ('tool' in work) {
    const call = { type: 'tool_call', call_id: newId('call'), name: work.tool, input: work.input } as const;
    return { type: 'message.assistant', data: { message_id, text: '', parts: [call] } };
  }
  const parts = toParts(work.input);
  const resolved = await attachments.resolve(caller, parts);
  return { type: 'message.user', data: { message_id, text: textOf(parts), ...resolved, user: caller.user } };
}
