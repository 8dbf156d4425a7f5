import { type ProviderSpec, TenonError } from '@tenon/contracts';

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
