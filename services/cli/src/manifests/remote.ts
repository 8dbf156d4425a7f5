import type { CallInput, TenonClient } from '@tenon/client';
import { type GuidanceScope, hasCode, type RouteSpec, TenonError } from '@tenon/contracts';
import { listAll } from '../client/connect.ts';
import type { Spec } from './format.ts';
import { type Kind, nameParameter } from './kind.ts';

/** Where a document is. Without a tenant, in the credential's own, or on the platform. */
export interface Address extends GuidanceScope {
  kind: Kind;
  name?: string;
  tenant?: string;
}

export function labelOf({ kind, name, tenant, scope, group }: Address): string {
  const place = [tenant && `tenant ${tenant}`, group ? `group ${group}` : scope].filter(Boolean).join(', ');
  return [kind.name, name].filter(Boolean).join('/') + (place && ` (${place})`);
}

function inputOf({ kind, name, scope, group }: Address, more: object = {}): CallInput<RouteSpec> {
  return { params: { [nameParameter(kind) ?? '']: name }, query: { scope, group }, ...more } as never;
}

export async function readStored(client: TenonClient, address: Address): Promise<Spec> {
  return (await client.send(address.kind.get, inputOf(address))).json() as Promise<Spec>;
}

export function findStored(client: TenonClient, address: Address): Promise<Spec | undefined> {
  return readStored(client, address).catch((error: unknown) => {
    if (!hasCode(error, 'not_found')) throw error;
    return undefined;
  });
}

export async function listStored(client: TenonClient, address: Address): Promise<Spec[]> {
  const { list } = address.kind;
  return list ? listAll(list, inputOf(address), { client }) : [await readStored(client, address)];
}

/** Refuses with `conflict` if the document has changed since it was read as `stored`. */
export async function store(
  client: TenonClient,
  address: Address,
  spec: Spec,
  stored?: Spec,
): Promise<{ created: boolean; value: Spec }> {
  const { kind } = address;
  const headers = typeof stored?.revision === 'number' ? { 'if-match': `"${stored.revision}"` } : {};
  const content = kind.request?.(spec) ?? { body: spec };
  const response = await client.send(kind.put, inputOf(address, { ...content, headers }));
  return { created: response.status === 201, value: (await response.json()) as Spec };
}

export async function remove(client: TenonClient, address: Address): Promise<void> {
  if (!address.kind.delete)
    throw new TenonError('invalid_request', `${labelOf(address)} cannot be deleted this way.`);
  await client.send(address.kind.delete, inputOf(address));
}
