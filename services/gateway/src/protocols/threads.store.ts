import { Injectable } from '@nestjs/common';
import { type Caller, ownerOf, scopeOf } from '@tenon/contracts';
import { Database } from '@tenon/database';

export interface Thread {
  caller: Caller;
  agent: string;
  name: string;
}

function keyOf({ caller, agent, name }: Thread): Record<'tenant_id' | 'owner' | 'agent' | 'name', string> {
  return { tenant_id: caller.tenant, owner: ownerOf(caller), agent, name };
}

@Injectable()
export class ThreadsStore {
  constructor(private readonly database: Database) {}

  async sessionOf(thread: Thread): Promise<string | undefined> {
    const row = await this.database.transaction(scopeOf(thread.caller), (tx) =>
      tx.thread.findFirst({ where: keyOf(thread) }),
    );
    return row?.session_id;
  }

  async nameOf(caller: Caller, agent: string, session_id: string): Promise<string | undefined> {
    const where = { tenant_id: caller.tenant, owner: ownerOf(caller), agent, session_id };
    return (await this.database.transaction(scopeOf(caller), (tx) => tx.thread.findFirst({ where })))?.name;
  }

  /** False if the thread has a session already. */
  async begin(thread: Thread, session_id: string): Promise<boolean> {
    const { count } = await this.database.transaction(scopeOf(thread.caller), (tx) =>
      tx.thread.createMany({ data: [{ ...keyOf(thread), session_id }], skipDuplicates: true }),
    );
    return count === 1;
  }

  async continueIn(thread: Thread, session_id: string): Promise<void> {
    await this.database.transaction(scopeOf(thread.caller), (tx) =>
      tx.thread.updateMany({ where: keyOf(thread), data: { session_id } }),
    );
  }
}
