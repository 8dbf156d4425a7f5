import { isDeepStrictEqual } from 'node:util';
import {
  agents,
  channels,
  conversationOf,
  type DeliverTarget,
  type DocumentKind,
  type Owner,
  TenonError,
  workflows,
} from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import { openHeaders, sealHeaders } from '../deliveries/sealed-headers.ts';

function checkExists(config: TenantConfig, kind: DocumentKind, name: string, field: string): void {
  if (config.all(kind).has(name)) return;
  throw new TenonError('invalid_request', `${field}: there is no ${kind.noun} "${name}".`);
}

/** Finds a mistyped name when it is written, not at night when it is run. */
export function checkTarget(
  config: TenantConfig,
  { agent = 'default', workflow }: { agent?: string; workflow?: string },
  fieldPrefix: string = '',
): void {
  if (workflow) checkExists(config, workflows, workflow, `${fieldPrefix}workflow`);
  else checkExists(config, agents, agent, `${fieldPrefix}agent`);
}

/** The same for where a result goes. The gateway judges a chat again at each delivery. */
export function checkDeliver(config: TenantConfig, owner: Owner, target: DeliverTarget | undefined): void {
  if (typeof target !== 'string') return;
  const conversation = conversationOf(target);
  if (conversation) checkExists(config, channels, conversation.channel, 'deliver');
  if (target.startsWith('user:') && owner !== 'tenant' && owner !== target)
    throw new TenonError('forbidden', `deliver: only the tenant or that user may deliver to ${target}.`);
}

/** A `deliver` target as it is stored. One that is as it was keeps its seals, so that sending it again is no change. */
export function sealDeliver(
  config: TenantConfig,
  owner: Owner,
  target?: DeliverTarget,
  stored?: DeliverTarget,
): DeliverTarget | undefined {
  if (typeof stored === 'object' && isDeepStrictEqual(openHeaders(config.dataKey, owner, stored), target))
    return stored;
  return typeof target === 'object' ? sealHeaders(config.dataKey, owner, target) : target;
}
