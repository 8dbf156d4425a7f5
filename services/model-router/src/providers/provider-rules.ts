import { type Passthrough, type ProviderSpec, TenonError } from '@tenon/contracts';
import { paidExtra } from '../usage/ceiling.ts';
import type { CatalogueEntry } from './catalogue.ts';

/** With these, a gateway behind the operator's key could be sent to another address, account or price. */
const steersGateway =
  /^(api_\w+|base_url|(extra_)?headers|extra_body|provider|route|user_config|workspace_id)$/i;

/** What a provider's schema cannot say. */
export function checkProvider(name: string, { protocol, models }: ProviderSpec): void {
  const refuse = (message: string): never => {
    throw new TenonError('invalid_request', message);
  };
  if (name === 'agent') refuse('name: no provider may be named "agent", since agent:NAME means an agent.');

  const taken = new Set(Object.keys(models));
  for (const [id, { kind, aliases = [] }] of Object.entries(models)) {
    if (kind === 'embedding' && protocol === 'anthropic')
      refuse(`models.${id}.kind: the anthropic protocol has no embeddings.`);
    for (const alias of aliases) {
      if (taken.has(alias))
        refuse(`models.${id}.aliases: "${alias}" already names a model of this provider.`);
      taken.add(alias);
    }
  }
}

/** A tenant uses the operator's provider on the operator's terms, whether or not it has a budget. */
export function checkOfferedUse({ ref, offered }: CatalogueEntry, passthrough: Passthrough): void {
  if (!offered) return;
  const field = Object.keys(passthrough.fields ?? {}).find((name) => steersGateway.test(name));
  const refused = field ? `the field ${field}` : paidExtra(passthrough);
  if (refused)
    throw new TenonError('invalid_request', `${ref} is the operator's, and does not take ${refused}.`);
}
