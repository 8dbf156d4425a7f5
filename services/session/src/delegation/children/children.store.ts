import { Injectable } from '@nestjs/common';
import type { NewEvent, Run, RunOptions, Scope, Usage } from '@tenon/contracts';
import { Database } from '@tenon/database';
import type { RunContext } from '../../loop/run.ts';

export interface Child extends Pick<Run, 'session_id' | 'status' | 'waiting_for' | 'output' | 'error'> {
  call_id: string;
  /** Of its task in the call. */
  position: number;
  run_id: string;
  agent: string;
  model: string | null;
  usage: Usage | null;
}

export interface NewChild {
  position: number;
  session: { id: string; agent: string; model: string | null; title: string; metadata: unknown };
  run: { id: string; options: RunOptions; usage: Usage };
  event: NewEvent;
}

/** The transactions, and the triggers that wake a parent and cancel its children, are in prisma/functions/delegation.sql. */
@Injectable()
export class ChildrenStore {
  constructor(private readonly database: Database) {}

  list(run: RunContext): Promise<Child[]> {
    return this.database.call(run.scope, 'list_children', { run: run.id });
  }

  /** Returns all the children of the run. */
  start(run: RunContext, call: string, children: NewChild[], concurrency: number): Promise<Child[]> {
    const args = { session: run.session.id, run: run.id, call, children, concurrency };
    return this.database.call(run.scope, 'start_children', args);
  }

  async keepPatch(scope: Scope, run_id: string, patch: Buffer<ArrayBuffer>): Promise<void> {
    await this.database.transaction(scope, (tx) =>
      tx.childRun.updateMany({ where: { run_id }, data: { patch } }),
    );
  }

  /** Only from this session's children, or those of the one that it forks: others were made under other rules. */
  patchOf({ scope, session }: RunContext, run_id: string): Promise<Buffer | undefined> {
    return this.database.transaction(scope, async (tx) => {
      const child = await tx.childRun.findFirst({ where: { run_id } });
      if (!child?.patch) return undefined;
      const session_id = { in: [session.id, session.forked_from ?? session.id] };
      const isOwn = await tx.run.count({ where: { id: child.parent_run_id, session_id } });
      return isOwn ? Buffer.from(child.patch) : undefined;
    });
  }
}
