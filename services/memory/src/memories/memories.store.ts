import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  type Memory,
  type MemoryKind,
  notFound,
  type Page,
  type PageQuery,
  type Scope,
  toPage,
} from '@tenon/contracts';
import { type Arguments, callIn, Database } from '@tenon/database';
import { toChunks } from './indexing.ts';
import { type MemoryRow, type NewMemory, toMemory } from './memory-row.ts';

@Injectable()
export class MemoriesStore {
  constructor(private readonly database: Database) {}

  /** All or none. With `distilIn`, the graph learns from them once their session has been quiet for so many seconds. */
  async add(caller: Caller, memories: NewMemory[], distilIn?: number): Promise<void> {
    const scope = { tenant: caller.tenant, owners: [...new Set(memories.map(({ owner }) => owner))] };
    const args = { memories, chunks: await toChunks(memories), facts: [], distil_in: distilIn };
    const shared = memories.filter(({ owner }) => owner === 'team').map(({ id }) => id);
    await this.write(caller, scope, 'add_memories', args, 'memory.add', shared);
  }

  async get(scope: Scope, id: string, passage?: string): Promise<MemoryRow> {
    return (
      (await this.database.call<MemoryRow | null>(scope, 'describe_memory', { id, passage })) ??
      notFound('memory', id)
    );
  }

  async list(scope: Scope, page: PageQuery & { kind?: MemoryKind; entity?: string }): Promise<Page<Memory>> {
    const args = { kind: page.kind, entity: page.entity, before: page.cursor, limit: page.limit + 1 };
    const rows = await this.database.call<MemoryRow[]>(scope, 'list_memories', args);
    return toPage(rows.map(toMemory), page.limit, ({ id }) => id);
  }

  async rewrite(caller: Caller, old: MemoryRow, memory: NewMemory): Promise<Memory> {
    const chunks = memory.content === old.content && memory.at === old.at ? null : await toChunks([memory]);
    const args = { memory, chunks, read_at: old.updated_at };
    return toMemory(await this.change<MemoryRow>(caller, old, 'rewrite_memory', args, 'memory.update'));
  }

  delete(caller: Caller, memory: MemoryRow): Promise<void> {
    return this.change(caller, memory, 'delete_memory', { id: memory.id }, 'memory.delete');
  }

  private change<Result>(
    caller: Caller,
    { id, owner }: MemoryRow,
    name: string,
    args: Arguments,
    action: string,
  ): Promise<Result> {
    return this.write(
      caller,
      { tenant: caller.tenant, owners: [owner] },
      name,
      args,
      action,
      owner === 'team' ? [id] : [],
    );
  }

  /** Team memory reaches every user's prompts, so a change to it is audited. */
  private write<Result>(
    caller: Caller,
    scope: Scope,
    name: string,
    args: Arguments,
    action: string,
    shared: string[],
  ): Promise<Result> {
    const [first] = shared;
    if (first === undefined) return this.database.call(scope, name, args);
    return this.database.transaction(scope, async (tx) => {
      await audit(tx, caller, action, first, { scope: 'team', count: shared.length });
      return callIn<Result>(tx, name, args);
    });
  }
}
