import { z } from 'zod';
import type { Owner } from '../caller.ts';

export const MemorySettings = z.strictObject({
  users_read_team: z.boolean().default(true),
  groups_read_team: z.boolean().default(true),
  direct_scope: z
    .enum(['user', 'team'])
    .default('user')
    .describe('Where memory_save writes in a user’s own session. With `team`, users also read team memory.'),
  vector_weight: z.number().min(0).max(1).default(0.5).describe('The vectors’ share of a hybrid score.'),
  conversation: z
    .strictObject({
      enabled: z.boolean().default(true),
      ttl_days: z.number().positive().max(36_500).default(30),
    })
    .prefault({})
    .describe('The index of past conversation.'),
  digest: z
    .strictObject({
      max_characters: z.int().min(0).max(50_000).default(3000).describe('0 turns the digest off.'),
      conversation: z.boolean().default(false).describe('Add past turns to what was saved.'),
    })
    .prefault({})
    .describe('What a session’s first turn is told of today and yesterday.'),
  graph: z
    .strictObject({
      enabled: z.boolean().default(false),
      idle_seconds: z.int().min(0).max(86_400).default(300).describe('A session this quiet has finished.'),
    })
    .prefault({})
    .describe('Facts that the fast model distils from finished sessions.'),
});
export type MemorySettings = z.infer<typeof MemorySettings>;

export const MemoryOptions = z.strictObject({
  digest: z.boolean().default(true).describe('Tell a session’s first turn of today and yesterday.'),
  index_conversation: z.boolean().default(true).describe('Let later sessions recall this agent’s turns.'),
});

export function readsTeam(settings: MemorySettings, owner: Owner): boolean {
  if (owner.startsWith('user:')) return settings.users_read_team || settings.direct_scope === 'team';
  return owner.startsWith('group:') ? settings.groups_read_team : true;
}
