import {
  type Caller,
  type Document,
  type ModelChoice,
  type ModelInfo,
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
  /** Whether the provider is the operator's. */
  offered: boolean;
}

/** A model that is ready to call: its secrets are filled in. */
export interface Target extends CatalogueEntry {
  /** The private hosts that the call may reach. */
  allow: string[];
}

const longestChain = 9;

const howToAddOne =
  'Add a provider with PUT /v1/providers/{name}, or start Tenon with TENON_PROVIDER_URL, TENON_PROVIDER_KEY and TENON_MODEL.';

/** The models that one tenant may use, at one version of its configuration. */
export class Catalogue {
  readonly entries: CatalogueEntry[];
  private readonly targets = new Map<CatalogueEntry, Target>();

  /** An offered provider hides the tenant's own of that name, so that its name always means its prices. */
  constructor(
    readonly config: TenantConfig,
    readonly offers: Document<ProviderSpec>[],
    private readonly hasMemberBudgets: boolean,
  ) {
    const own = [...config.all(providers).values()].filter(({ name }) => !this.isOffered(name));
    this.entries = [...own, ...offers].flatMap((provider) =>
      Object.entries(provider.models).map(([id, spec]) => ({
        ref: `${provider.name}:${id}`,
        id,
        spec,
        provider,
        offered: offers.includes(provider),
      })),
    );
  }

  isOffered(provider: string): boolean {
    return this.offers.some(({ name }) => name === provider);
  }

  /** If not, the caller's requests need no reservation. */
  mayHaveBudget({ user }: Caller): boolean {
    const { tenant, settings } = this.config;
    return Boolean(tenant.limits.budget || this.hasMemberBudgets || (user && settings.user_limits?.budget));
  }

  /** Takes provider:model, or a bare id or alias that is unique. */
  find(model: string, field: string, kind?: ModelSpec['kind']): CatalogueEntry {
    const refs = (entries: CatalogueEntry[]): string[] => entries.map(({ ref }) => ref);
    const [match, ...rivals] = this.matches(model);
    if (!match) {
      const known = refs(this.entries);
      const hint = known.length > 0 ? `The known ones are ${known.join(', ')}.` : howToAddOne;
      throw new TenonError('invalid_request', `${field}: there is no model "${model}". ${hint}`, { known });
    }
    if (rivals.length > 0) {
      const meanings = refs([match, ...rivals]).join(', ');
      throw new TenonError('invalid_request', `${field}: "${model}" could mean any of ${meanings}.`);
    }
    if (kind && match.spec.kind !== kind) {
      const wanted = kind === 'chat' ? 'a chat' : 'an embedding';
      throw new TenonError('invalid_request', `${field}: ${match.ref} is not ${wanted} model.`);
    }
    return match;
  }

  /** An alias stays one, so that moving it to another model moves all who use it. */
  qualify(model: string, field: string, kind?: ModelSpec['kind']): string {
    const { provider, spec, id } = this.find(model, field, kind);
    const alias = spec.aliases?.find((name) => model === name || model === `${provider.name}:${name}`);
    return `${provider.name}:${alias ?? id}`;
  }

  /** The role's model, else the named one, else the tenant's default, else its only chat model. */
  chatModel({ model, role }: ModelChoice): CatalogueEntry {
    const roles = this.config.settings.models;
    const ofRole = role && (roles[role] ?? roles.fast);
    if (ofRole) return this.find(ofRole, `models.${role}`, 'chat');
    if (model !== null) return this.find(model, 'model', 'chat');
    if (roles.default) return this.find(roles.default, 'models.default', 'chat');

    const [only, ...others] = this.entries.filter(({ spec }) => spec.kind === 'chat');
    if (only && others.length === 0) return only;
    const fix = only ? 'Name one in the agent, or set models.default with PATCH /v1/settings.' : howToAddOne;
    throw new TenonError('no_model', `No model is configured. ${fix}`);
  }

  embeddingModel(model: string | null): CatalogueEntry {
    const { embedding } = this.config.settings.models;
    if (model !== null) return this.find(model, 'model', 'embedding');
    if (embedding) return this.find(embedding, 'models.embedding', 'embedding');
    throw new TenonError(
      'no_model',
      'No embedding model is configured. Set models.embedding with PATCH /v1/settings.',
    );
  }

  /** A model, its fallbacks, and then theirs. `missing` are those that name no one chat model. */
  chainFrom(first: CatalogueEntry): { chain: CatalogueEntry[]; missing: string[] } {
    const chain = new Set([first]);
    const missing: string[] = [];
    for (const { spec, offered } of chain) {
      for (const name of spec.fallbacks ?? []) {
        // The operator's choice of a fallback is among the operator's providers.
        const [match, rival] = this.matches(
          name,
          offered ? this.entries.filter((entry) => entry.offered) : undefined,
        );
        if (match?.spec.kind !== 'chat' || rival) missing.push(name);
        else if (chain.size < longestChain) chain.add(match);
      }
    }
    return { chain: [...chain], missing };
  }

  target(entry: CatalogueEntry): Target {
    const known = this.targets.get(entry);
    if (known) return known;
    const { name, base_url } = entry.provider;
    const url = new URL(base_url);
    const vouchedFor = entry.offered || this.config.all(providerGrants).get(name)?.base_url === base_url;
    const allow = [...this.config.tenant.egress_allow];
    if (vouchedFor) allow.push(`${url.hostname}:${hostAndPort(url).port}`);

    const stored = { ...entry.provider, models: { [entry.id]: entry.spec } };
    const provider = entry.offered ? stored : this.config.reveal(providers, stored);
    const target = { ...entry, provider, spec: provider.models[entry.id] ?? entry.spec, allow };
    this.targets.set(entry, target);
    return target;
  }

  /** An id may itself hold a colon, as Ollama's do, so the qualified reading comes first. */
  private matches(model: string, among: CatalogueEntry[] = this.entries): CatalogueEntry[] {
    const readings: ((entry: CatalogueEntry) => unknown)[] = [
      ({ ref }) => ref === model,
      ({ provider, spec }) => spec.aliases?.some((alias) => `${provider.name}:${alias}` === model),
      ({ id, spec }) => id === model || spec.aliases?.includes(model),
    ];
    return among.filter(readings.find((reading) => among.some(reading)) ?? (() => false));
  }
}

/** In tokens. `k` is a thousand and `M` a million, which errs on the safe side. */
export function windowOf({ context }: ModelSpec): number | undefined {
  if (typeof context !== 'string') return context;
  const unit = { k: 1e3, m: 1e6 }[context.slice(-1).toLowerCase()] ?? 1;
  return Math.max(Math.round(Number.parseFloat(context) * unit), 1);
}

export function toModelInfo({ ref, spec, provider, offered }: CatalogueEntry): ModelInfo {
  const { kind, vision, pricing, max_output_tokens, dimensions, aliases = [] } = spec;
  const { name, protocol, updated_at } = provider;
  const abilities = { kind, context: windowOf(spec), max_output_tokens, vision, dimensions };
  return { ref, provider: name, protocol, ...abilities, pricing, aliases, offered, updated_at };
}
