import {
  type Document,
  type ModelSpec,
  providerGrants,
  providers,
  type ProviderSpec,
  TenonError,
} from '@tenon/contracts';
import { hostAndPort } from '@tenon/egress';
import type { TenantConfig } from '@tenon/tenancy';

export interface CatalogueEntry {
  /** provider:model */
  ref: string;
  id: string;
  spec: ModelSpec;
  provider: Document<ProviderSpec>;
}

/** A model that is ready to call: its provider's secrets are filled in. */
export interface Target extends CatalogueEntry {
  /** The private hosts that the call may reach. */
  allow: string[];
}

export function catalogueOf(config: TenantConfig): CatalogueEntry[] {
  return [...config.all(providers).values()].flatMap((provider) =>
    Object.entries(provider.models).map(([id, spec]) => ({
      ref: `${provider.name}:${id}`,
      id,
      spec,
      provider,
    })),
  );
}

/** Takes provider:model, or a bare id that is unique. An id may itself hold a colon, as Ollama's do. */
export function findModel(config: TenantConfig, model: string, field: string): CatalogueEntry {
  const catalogue = catalogueOf(config);
  const qualified = catalogue.find(({ ref }) => ref === model);
  const [match, ...rivals] = qualified ? [qualified] : catalogue.filter(({ id }) => id === model);
  if (match && rivals.length === 0) return match;

  const refs = (entries: CatalogueEntry[]): string => entries.map(({ ref }) => ref).join(', ');
  if (match)
    throw new TenonError(
      'invalid_request',
      `${field}: "${model}" could mean any of ${refs([match, ...rivals])}.`,
    );
  const known = catalogue.length > 0 ? `The known ones are ${refs(catalogue)}.` : howToAddOne;
  throw new TenonError('invalid_request', `${field}: there is no model "${model}". ${known}`);
}

const howToAddOne =
  'Add a provider with PUT /v1/providers/{name}, or start Tenon with TENON_PROVIDER_URL, TENON_PROVIDER_KEY and TENON_MODEL.';

/** The tenant's default, or else its only chat model. */
function defaultModel(config: TenantConfig): CatalogueEntry {
  const chosen = config.settings.models.default;
  if (chosen) return findModel(config, chosen, 'models.default');
  const [only, ...others] = catalogueOf(config).filter(({ spec }) => spec.kind === 'chat');
  if (only && others.length === 0) return only;
  const fix = only ? 'Name one in the agent, or set models.default with PATCH /v1/settings.' : howToAddOne;
  throw new TenonError('no_model', `No model is configured. ${fix}`);
}

export function chooseTarget(config: TenantConfig, model: string | null): Target {
  const entry = model === null ? defaultModel(config) : findModel(config, model, 'model');
  if (entry.spec.kind !== 'chat')
    throw new TenonError('invalid_request', `model: ${entry.ref} is not a chat model.`);
  const { name, base_url } = entry.provider;
  const allow = [...config.tenant.egress_allow];
  if (config.all(providerGrants).get(name)?.base_url === base_url) {
    const url = new URL(base_url);
    allow.push(`${url.hostname}:${hostAndPort(url).port}`);
  }
  return { ...entry, provider: config.reveal(providers, entry.provider), allow };
}
