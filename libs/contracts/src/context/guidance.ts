import { z } from 'zod';
import { type Caller, checkScope, describeOwner, type Owner, ownerOf } from '../caller.ts';
import { TenonError } from '../errors.ts';
import { Name, Timestamp } from '../ids.ts';
import { procedure } from '../procedure.ts';
import type { PromptFiles } from './prompt-file.ts';

const ScopeName = z.enum(['user', 'group', 'team']);

/** Whose skills or prompt files a request is about. By default, the caller's own. */
export const GuidanceScope = z.object({ scope: ScopeName.optional(), group: Name.optional() });
export type GuidanceScope = z.infer<typeof GuidanceScope>;

export const GuidanceStamp = z.object({
  scope: ScopeName,
  group: z.string().nullable(),
  revision: z.int(),
  updated_at: Timestamp,
});
export type GuidanceStamp = z.infer<typeof GuidanceStamp>;

export function guidanceStamp(row: { owner: string; revision: number; updated_at: Date }): GuidanceStamp {
  const { user, group } = describeOwner(row.owner);
  const scope = group ? 'group' : user ? 'user' : 'team';
  return { scope, group, revision: row.revision, updated_at: row.updated_at.toISOString() };
}

/** The team's guidance reaches every session of the tenant, so its users may read it but not change it. */
export function guidanceOwner(caller: Caller, { scope, group }: GuidanceScope, use: 'read' | 'write'): Owner {
  checkScope(caller, { scope, group });
  if (scope !== 'team') return ownerOf(caller, group);
  if (use === 'write' && caller.role !== 'admin' && caller.role !== 'service')
    throw new TenonError('forbidden', 'scope: only an admin or a service key may change what the team has.');
  return 'tenant';
}

/** What the sessions of one owner are told. The tenant's own sessions have only `own`. */
export interface Guidance {
  team: PromptFiles;
  own: PromptFiles;
  /** By name. The owner's skill hides the team's of the same name. */
  skills: { name: string; description: string; manual: boolean }[];
}

export const loadGuidance = procedure<{ tenant: string; owner: Owner }, Guidance>('memory', 'loadGuidance');
