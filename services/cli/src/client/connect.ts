import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type CallInput, type ItemOf, TenonClient } from '@tenon/client';
import { HttpUrl, type ResponseOf, type RouteSpec, TenonError, validate } from '@tenon/contracts';
import { homeFolder, urlFile } from '../home.ts';
import { globalOptions } from '../program.ts';
import { type Context, contextNamed, localName, readConfig } from './contexts.ts';
import { currentToken } from './sign-in.ts';

/** Whose credential a request takes: a tenant's, or the platform admin's. */
export type Side = 'tenant' | 'platform';

function readIfThere(file: string): string | undefined {
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

export function localUrl(): string | undefined {
  return readIfThere(urlFile(homeFolder()));
}

/** By --context, else --url or TENON_URL, else TENON_CONTEXT, else the current one. An address has no name. */
export function chosenContext(): Context & { name?: string } {
  const { context, url = process.env.TENON_URL } = globalOptions();
  if (url && !context) return atAddress(validate(HttpUrl, url, 'url'));
  const name = context || process.env.TENON_CONTEXT || readConfig().current || localName;
  if (name !== localName) return { name, ...contextNamed(name) };
  const local = localUrl();
  if (local) return { name, ...atAddress(local) };
  throw new TenonError(
    'unavailable',
    'Tenon is not running here. Start it with `tenon up`, or reach another with `tenon login URL`.',
  );
}

/** The home's keys are sent only to the home's own gateway, and only if no key is given. */
function atAddress(url: string): Context {
  const { TENON_KEY, TENON_ADMIN_KEY } = process.env;
  const key = (name: string): string | undefined =>
    TENON_KEY || (url === localUrl() ? readIfThere(join(homeFolder(), 'keys', name)) : undefined);
  return { url, key: key('default'), admin_key: TENON_ADMIN_KEY || key('admin') };
}

export async function connect(side: Side = 'tenant', tenant = globalOptions().tenant): Promise<TenonClient> {
  const context = chosenContext();
  const { url, login, name } = context;
  const key = side === 'platform' ? context.admin_key : context.key;
  if (!key && !login) {
    const how =
      name && name !== localName
        ? `Run \`tenon login --context ${name}\``
        : `Set ${side === 'platform' ? 'TENON_ADMIN_KEY' : 'TENON_KEY'}`;
    throw new TenonError(
      'unauthenticated',
      `There is no ${side === 'platform' ? 'platform admin’s' : 'tenant’s'} key for ${url}. ${how}.`,
    );
  }
  const within = side === 'tenant' && {
    user: globalOptions().user ?? context.user,
    tenant: tenant ?? context.tenant,
  };
  return new TenonClient({ url, key: key || (() => currentToken(name ?? '', url)), ...within });
}

export function sideOf({ roles }: RouteSpec): Side {
  return roles !== 'anyone' && roles.every((role) => role === 'platform') ? 'platform' : 'tenant';
}

/** Calls a route with the credential that it takes. */
export async function call<Spec extends RouteSpec>(
  route: Spec,
  input?: CallInput<Spec>,
): Promise<ResponseOf<Spec>> {
  return (await connect(sideOf(route))).call(route, input);
}

/** The items of a list, page after page, up to `most`. */
export async function listAll<Spec extends RouteSpec>(
  route: Spec,
  input: CallInput<Spec> = {},
  { most = Infinity, client }: { most?: number; client?: TenonClient } = {},
): Promise<ItemOf<Spec>[]> {
  client ??= await connect(sideOf(route));
  const items: ItemOf<Spec>[] = [];
  const query = { ...input.query, limit: Math.min(most, 500) };
  for await (const item of client.list(route, { ...input, query } as CallInput<Spec>))
    if (items.push(item) >= most) break;
  return items;
}
