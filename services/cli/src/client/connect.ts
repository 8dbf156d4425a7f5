import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type CallInput, TenonClient } from '@tenon/client';
import { type Page, type ResponseOf, type RouteSpec, TenonError } from '@tenon/contracts';
import { homeFolder, urlFile } from '../home.ts';
import { globalOptions } from '../program.ts';

/** Whose credential a request takes: a tenant's, or the platform admin's. */
export type Side = 'tenant' | 'platform';

function readIfThere(file: string): string | undefined {
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

/** The home's keys are sent only to the home's own gateway. */
export async function connect(side: Side = 'tenant'): Promise<TenonClient> {
  const { url: given = process.env.TENON_URL, user } = globalOptions();
  const home = homeFolder();
  const local = readIfThere(urlFile(home));
  const url = given || local;
  if (!url)
    throw new TenonError(
      'unavailable',
      'Tenon is not running here. Start it with `tenon up`, or set TENON_URL and TENON_KEY.',
    );
  if (!URL.canParse(url)) throw new TenonError('invalid_request', `"${url}" is not a URL.`);
  const file = join(home, 'keys', side === 'platform' ? 'admin' : 'default');
  const key = process.env.TENON_KEY || (url === local && readIfThere(file));
  if (!key) throw new TenonError('unauthenticated', `Set TENON_KEY to a key for ${url}.`);
  return new TenonClient({ url, key, user });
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

export type ItemOf<Spec extends RouteSpec> = ResponseOf<Spec> extends { data: (infer Item)[] } ? Item : never;

/** The items of a list, page after page, up to `most`. */
export async function listAll<Spec extends RouteSpec>(
  route: Spec,
  input: CallInput<Spec> = {},
  { most = Infinity, client }: { most?: number; client?: TenonClient } = {},
): Promise<ItemOf<Spec>[]> {
  client ??= await connect(sideOf(route));
  const items: ItemOf<Spec>[] = [];
  let cursor: string | null | undefined;
  do {
    const query = { ...input.query, cursor, limit: Math.min(most - items.length, 500) };
    const page = (await client.call(route, { ...input, query } as CallInput<Spec>)) as Page<ItemOf<Spec>>;
    items.push(...page.data);
    cursor = page.next_cursor;
  } while (cursor && items.length < most);
  return items;
}
