import { Injectable } from '@nestjs/common';
import type { Owner } from '@tenon/contracts';
import { Database } from '@tenon/database';
import { toChunks } from '../memories/indexing.ts';
import type { MemoryRow } from '../memories/memory-row.ts';
import type { NewFact } from './distillation.ts';

export interface SessionRef {
  tenant: string;
  owner: Owner;
  session: string;
}

@Injectable()
export class GraphStore {
  constructor(private readonly database: Database) {}

  due(): Promise<SessionRef[]> {
    return this.database.lookup('sessions_to_distil');
  }

  next({ tenant, owner, session }: SessionRef): Promise<{ turns: MemoryRow[]; known: string[][] }> {
    return this.database.call({ tenant, owners: [owner] }, 'next_to_distil', { owner, session });
  }

  async store({ tenant, owner }: SessionRef, turns: MemoryRow[], facts: NewFact[]): Promise<void> {
    const args = { turns: turns.map(({ id }) => id), memories: facts, chunks: await toChunks(facts), facts };
    await this.database.call({ tenant, owners: [owner] }, 'store_distilled', args);
  }

  postpone({ tenant, owner, session }: SessionRef, free: boolean): Promise<void> {
    return this.database.call({ tenant, owners: [owner] }, 'postpone_distillation', { session, free });
  }
}
