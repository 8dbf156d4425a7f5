import { type Caller, describeOwner } from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import type { ClaimedLaunch, Ending } from './launch.ts';

/** The code of a failure that trying again will not mend. */
export const accessLost = 'access_lost';

/** Why the launch may not start anything, judged by how its tenant and user stand now. */
export function refusalOf({ plan, owner, user }: ClaimedLaunch, config: TenantConfig): Ending | undefined {
  const suspended = (who: string): Ending => ({
    status: 'skipped',
    error: { code: 'suspended', message: `${who} is suspended.` },
  });
  const lost = (message: string): Ending => ({ status: 'failed', error: { code: accessLost, message } });
  const { group } = describeOwner(owner);

  if (config.tenant.status !== 'active') return suspended('The tenant');
  if (plan.actor.user === null) return undefined;
  if (!user) return lost('The user that it runs as has been removed.');
  if (user.status !== 'active') return suspended('The user that it runs as');
  if (group && !user.groups.includes(group)) return lost(`The user that it runs as has left "${group}".`);
  return undefined;
}

/** Never an admin, whoever set it up: a role belongs to a key, and the launch outlives that. */
export function callerOf({ tenant_id, plan, owner, user }: ClaimedLaunch): Caller {
  const { group } = describeOwner(owner);
  return {
    tenant: tenant_id,
    role: plan.actor.user === null ? 'service' : 'member',
    ...plan.actor,
    // Its own group even after the user has left, so that a run that had started can be followed to its end.
    groups: [...new Set([...(user?.groups ?? []), ...(group ? [group] : [])])],
  };
}
