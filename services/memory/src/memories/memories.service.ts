import { Injectable } from '@nestjs/common';
import {
  type Caller,
  type InputOf,
  type Memory,
  type MemoryItem,
  type MemoryKind,
  newId,
  ownerOf,
  type saveMemory,
  TenonError,
  type updateMemory,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { Backlog } from '../embeddings/backlog.ts';
import { MemoriesStore } from './memories.store.ts';
import type { MemoryRow, NewMemory } from './memory-row.ts';
import { ownerAt, placeOf, readableBy } from './scopes.ts';

@Injectable()
export class MemoriesService {
  constructor(
    private readonly store: MemoriesStore,
    private readonly configs: ConfigsStore,
    private readonly backlog: Backlog,
  ) {}

  async add(caller: Caller, items: MemoryItem[], kind: MemoryKind): Promise<NewMemory[]> {
    const memories = items.map(({ content, at, thread, metadata = {}, ...place }): NewMemory => {
      const owner = ownerAt(caller, place);
      const author = owner === 'team' ? caller.user : null;
      return { id: newId('mem'), owner, kind, content, at: inUtc(at), thread, metadata, author };
    });
    await this.keep(caller, memories);
    return memories;
  }

  async save({
    caller,
    owner: own,
    id,
    content,
    team,
  }: InputOf<typeof saveMemory>): Promise<{ scope: string }> {
    const config = await this.configs.latest(caller.tenant);
    // A visitor with a user token must not put words into what every other user is told.
    const isDirect = own === ownerOf(caller) && !caller.token;
    const shares = own === 'tenant' || (isDirect && config.settings.memory.direct_scope === 'team');
    const owner = team || shares ? 'team' : own;
    const author = owner === 'team' ? caller.user : null;
    await this.keep(caller, [
      { id, owner, kind: 'note', content: config.redact(content), at: inUtc(), metadata: {}, author },
    ]);
    return { scope: placeOf(owner).scope };
  }

  async get(caller: Caller, id: string): Promise<MemoryRow> {
    return this.store.get(readableBy(caller, await this.configs.latest(caller.tenant)), id);
  }

  async update({ caller, params, body }: InputOf<typeof updateMemory>): Promise<Memory> {
    const old = await this.changeable(caller, params.id);
    const { content = old.content, metadata = old.metadata } = body;
    // A reworded fact may no longer say what its edge does, so it leaves the graph.
    const kind = old.kind === 'fact' && content !== old.content ? 'note' : old.kind;
    return this.store.rewrite(caller, old, {
      ...old,
      kind,
      content,
      metadata,
      at: body.at ? inUtc(body.at) : old.at,
    });
  }

  async delete(caller: Caller, id: string): Promise<void> {
    await this.store.delete(caller, await this.changeable(caller, id));
  }

  private async keep(caller: Caller, memories: NewMemory[]): Promise<void> {
    await this.store.add(caller, memories);
    if ((await this.configs.at(caller.tenant, 0)).settings.models.embedding === null) return;
    for (const owner of new Set(memories.map((memory) => memory.owner)))
      this.backlog.wake(caller.tenant, owner);
  }

  private async changeable(caller: Caller, id: string): Promise<MemoryRow> {
    const memory = await this.get(caller, id);
    if (memory.owner !== 'team' || caller.user === null || caller.user === memory.author) return memory;
    throw new TenonError('forbidden', 'A user can change only the team memories that they added.');
  }
}

function inUtc(at?: string): string {
  return new Date(at ?? Date.now()).toISOString();
}
