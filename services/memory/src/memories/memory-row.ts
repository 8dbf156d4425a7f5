import type { Fact, Memory, MemoryKind, Owner } from '@tenon/contracts';
import { placeOf } from './scopes.ts';

export interface NewMemory {
  id: string;
  owner: Owner;
  kind: MemoryKind;
  content: string;
  at: string;
  metadata: Memory['metadata'];
  thread?: string | null;
  /** The user who added it to the team's memory. */
  author?: string | null;
  session_id?: string | null;
  run_id?: string | null;
}

/** As `describe_memory` gives it. */
export interface MemoryRow extends Required<NewMemory> {
  characters: number;
  updated_at: string;
  fact: Fact | null;
}

export function toMemory(row: MemoryRow): Memory {
  const { id, content, characters, kind, thread, metadata, session_id, run_id, fact } = row;
  return {
    id,
    content,
    characters,
    kind,
    ...placeOf(row.owner),
    at: new Date(row.at).toISOString(),
    thread,
    metadata,
    source: session_id === null ? null : { session_id, run_id },
    fact,
    updated_at: new Date(row.updated_at).toISOString(),
  };
}
