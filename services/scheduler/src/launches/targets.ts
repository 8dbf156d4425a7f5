import { agents, type DocumentKind, TenonError, workflows } from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';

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
