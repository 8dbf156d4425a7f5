import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type Caller,
  cancelRun,
  createSession,
  emptyRequest,
  type EventData,
  listEvents,
  mcpCancellations,
  type McpView,
  NewSession,
  type Run,
  type RunRequest,
  type SessionEvent,
  truncate,
} from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import { RunStreams } from '../runs/run-streams.ts';

/** One HTTP request to /mcp. */
export interface Visit {
  caller: Caller;
  view: McpView;
  /** Tells apart clients that share a key, whose request ids would otherwise collide. */
  client: string;
  /** Ends the waiting, and not the run: a client that disconnects has not cancelled. */
  signal: AbortSignal;
}

export interface Job {
  requestId: string | number;
  work: RunRequest['work'];
  agent: string;
  session?: string;
  onProgress?: (text: string) => void;
}

export interface Settled {
  run: Run;
  /** Of a tool run that has ended. */
  result?: EventData<'tool.completed'>;
}

function nameOf({ caller, view, client }: Visit, requestId: unknown): string {
  return sha256(JSON.stringify([caller.tenant, caller.key, caller.user, view, client, requestId]));
}

/** Whatever a client does through /mcp is a run, and so has permissions, approvals, a ledger and an audit. */
@Injectable()
export class McpRuns {
  constructor(
    private readonly streams: RunStreams,
    private readonly bus: Bus,
  ) {}

  async perform(visit: Visit, job: Job): Promise<Settled> {
    const { caller } = visit;
    const cancelled = Promise.withResolvers<void>();
    const name = nameOf(visit, job.requestId);
    const unsubscribe = this.bus.subscribe(
      mcpCancellations,
      ({ request }) => request === name && cancelled.resolve(),
    );
    try {
      const session_id = job.session ?? (await this.createSession(visit, job));
      let id: string | undefined;
      const follower = this.streams.follower(caller, session_id, {
        send: (events) => void events.forEach((event) => event.run_id === id && report(event, job)),
        fail: () => {},
      });
      const request = { caller, session_id, work: job.work, options: { keep_raw: 'tool' in job.work } };
      try {
        const { run, after } = await this.streams.acceptAndFollow(
          request,
          follower,
          (accepted) => (id = accepted.id),
        );
        const cancel = { ...emptyRequest, caller, params: { id: run.id } };
        cancelled.promise.then(() => this.bus.call(cancelRun, cancel)).catch(() => {});
        return await this.settle(visit, run, after);
      } finally {
        follower.stop();
      }
    } finally {
      unsubscribe();
    }
  }

  async collect(visit: Visit, id: string): Promise<Settled> {
    return this.settle(visit, await this.streams.read(visit.caller, id), 0);
  }

  cancel(visit: Visit, requestId: unknown): void {
    this.bus.publish(mcpCancellations, { request: nameOf(visit, requestId) });
  }

  /** A session has one active run, so a call that waits for an approval would hold up the others of a shared one. */
  private async createSession({ caller, view }: Visit, { agent, work }: Job): Promise<string> {
    const title = 'tool' in work ? truncate(work.tool, 200) : undefined;
    const body = NewSession.parse({ agent, title, workspace: view.workspace, metadata: { source: 'mcp' } });
    return (await this.bus.call(createSession, { ...emptyRequest, caller, body })).id;
  }

  private async settle({ caller, signal }: Visit, accepted: Run, after: number): Promise<Settled> {
    const run = await this.streams.settled(caller, accepted, signal);
    if (run.kind !== 'tool' || signal.aborted) return { run };
    for (let cursor: string | null = String(after); cursor !== null;) {
      const query: { after: number; limit: number } = { after: Number(cursor), limit: 100 };
      const page = await this.bus.call(listEvents, {
        ...emptyRequest,
        caller,
        params: { id: run.session_id },
        query,
      });
      const event = page.data.find(({ type, run_id }) => type === 'tool.completed' && run_id === run.id);
      if (event?.type === 'tool.completed') return { run, result: event.data };
      cursor = page.next_cursor;
    }
    return { run };
  }
}

/** An agent shows progress by the tools that it starts, and a tool by its output. */
function report(event: SessionEvent, { work, onProgress }: Job): void {
  if (event.type === 'tool.output') onProgress?.(event.data.text);
  if (event.type === 'tool.started' && !('tool' in work)) onProgress?.(`Calling ${event.data.name}`);
}
