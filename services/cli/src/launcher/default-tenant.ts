import { TenonClient } from '@tenon/client';
import {
  createTenantKey,
  getSettings,
  getTenant,
  hasCode,
  HttpUrl,
  patchSettings,
  providerGrants,
  providers,
  putTenant,
  whoAmI,
} from '@tenon/contracts';
import { Database } from '@tenon/database';
import { Environment, SetupError, type Variables } from '@tenon/runtime';
import { readKey, writeKey } from '@tenon/servers';
import { DocumentsStore, Keyring, operatorOf, SecretsStore } from '@tenon/tenancy';
import { z } from 'zod';

const ProviderVariables = z.object({
  TENON_PROVIDER_URL: HttpUrl.optional(),
  TENON_PROVIDER_KEY: z.string().optional(),
  TENON_PROVIDER_PROTOCOL: z.enum(['openai', 'anthropic']).default('openai'),
  TENON_MODEL: z.string().optional(),
});

export interface FirstProvider {
  protocol: 'openai' | 'anthropic';
  base_url: string;
  api_key?: string;
  model: string;
}

const code = 'default';
const params = { name: 'default' };

export function readFirstProvider(variables: Variables): FirstProvider | undefined {
  const read = new Environment(variables).read(ProviderVariables);
  const { TENON_PROVIDER_URL: base_url, TENON_MODEL: model, TENON_PROVIDER_KEY: api_key } = read;
  if (base_url && model) return { protocol: read.TENON_PROVIDER_PROTOCOL, base_url, api_key, model };
  if (!base_url && !model && !api_key) return undefined;
  throw new SetupError(
    `${base_url ? 'TENON_MODEL' : 'TENON_PROVIDER_URL'}: not set. A provider takes both TENON_PROVIDER_URL and TENON_MODEL.`,
  );
}

/** Makes the tenant `default` with an admin key, through the API like any other. Returns whether it has a model. */
export async function setUpDefaultTenant(
  home: string,
  url: string,
  control: Variables,
  provider?: FirstProvider,
): Promise<boolean> {
  const admin = new TenonClient({ url, key: control.TENON_ADMIN_KEY ?? '' });
  const tenant =
    (await orNothing(admin.call(getTenant, { params: { code } }), 'not_found')) ??
    (await admin.call(putTenant, { params: { code }, body: {} }));
  if (tenant.status !== 'active') return false;

  let client = new TenonClient({ url, key: readKey(home, code) ?? 'none' });
  if (!(await orNothing(client.call(whoAmI), 'unauthenticated'))) {
    const { key } = await admin.call(createTenantKey, {
      params: { code },
      body: { role: 'admin', name: 'tenon up' },
    });
    client = new TenonClient({ url, key: writeKey(home, code, key) });
  }
  if (provider) {
    await grantAddress(control, tenant.id, provider.base_url);
    await putProvider(client, provider);
  }
  return (
    Boolean((await client.call(getSettings)).models.default) ||
    (await client.call(providers.list)).data.length > 0
  );
}

/** Keeps what was added to the provider since, such as prices, unless it now points elsewhere. */
async function putProvider(client: TenonClient, { model, ...provider }: FirstProvider): Promise<void> {
  const found = await orNothing(client.call(providers.get, { params }), 'not_found');
  const kept = found?.base_url === provider.base_url ? found : undefined;
  const body = {
    ...kept,
    ...provider,
    api_key: provider.api_key ?? kept?.api_key,
    models: { [model]: {}, ...kept?.models },
  };
  await client.call(providers.put, { params, body });
  await client.call(patchSettings, { body: { models: { default: `${params.name}:${model}` } } });
}

/** No route writes a grant, since it would let a tenant open a private address for itself. */
async function grantAddress(control: Variables, tenant: string, base_url: string): Promise<void> {
  const environment = new Environment(control);
  const database = new Database(environment);
  const documents = new DocumentsStore(database, new SecretsStore(database, new Keyring(environment)));
  await documents.put(providerGrants, { caller: operatorOf(tenant), params }, { base_url });
  await database.onApplicationShutdown();
}

function orNothing<T>(call: Promise<T>, expected: 'not_found' | 'unauthenticated'): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (!hasCode(error, expected)) throw error;
    return undefined;
  });
}
