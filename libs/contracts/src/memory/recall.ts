import { z } from 'zod';
import type { Caller, Owner } from '../caller.ts';
import { type Job, procedure } from '../procedure.ts';
import type { ToolSpec } from '../tools.ts';
import { MemoryQuery, type MemoryResults, SearchMode } from './memories.ts';

const Saved = z.object({ content: z.string().trim().min(1).max(20_000) });

export const memoryTools = {
  memory_search: {
    description: 'Search saved memories, documents and past conversations.',
    effect: 'read',
    input: z.object({
      query: MemoryQuery.shape.query,
      mode: SearchMode.default('hybrid').describe('keyword matches the query literally.'),
      limit: z.int().min(1).max(20).default(8),
    }),
  },
  memory_save: {
    description: 'Save a lasting fact, preference or decision, in words that make sense on their own.',
    effect: 'idempotent',
    input: Saved,
  },
  memory_save_team: {
    description: 'Save knowledge where the whole team can read it. Never use it for anything personal.',
    effect: 'idempotent',
    input: Saved,
  },
} as const satisfies Record<string, ToolSpec>;

/** A session reads and writes as its owner, whoever sent the input. */
export interface InSession {
  caller: Caller;
  owner: Owner;
  config_version?: number;
}

export const recallMemories = procedure<InSession & MemoryQuery, MemoryResults>('memory', 'recallMemories');

/** Saving under the same id again changes nothing. */
export const saveMemory = procedure<
  InSession & { id: string; content: string; team?: boolean },
  { scope: string }
>('memory', 'saveMemory');

/** Null if nothing was kept today or yesterday. */
export const digestMemories = procedure<InSession, string | null>('memory', 'digestMemories');

/** What was said in one run. */
export interface PastTurn {
  owner: Owner;
  session_id: string;
  run_id: string;
  at: string;
  content: string;
}

/** A turn that is already indexed is skipped. */
export const indexTurns = procedure<{ tenant: string; config_version: number; turns: PastTurn[] }, void>(
  'memory',
  'indexTurns',
);

/** Sums up each session's turns between two times. A repeat does only what is still missing. */
export const archiveConversations = procedure<
  { tenant: string; from: string; to: string },
  { archived: number }
>('memory', 'archiveConversations');

export const embedScopeJob: Job<{ tenant: string; owner: Owner }> = { queue: 'embed-scope' };
export const distilSessionJob: Job<{ tenant: string; owner: Owner; session: string }> = {
  queue: 'distil-session',
};
