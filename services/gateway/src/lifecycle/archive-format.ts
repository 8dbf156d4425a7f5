import { randomBytes, scrypt } from 'node:crypto';
import { promisify } from 'node:util';
import { TenonError, validate, WorkspaceEntry } from '@tenon/contracts';
import { DataKey } from '@tenon/tenancy';
import { z } from 'zod';

/** Every later release must read every version that was ever written: docs/tenant-lifecycle.md describes them. */
export const archiveVersion = 1;

const CarriedKey = z.object({ value: z.base64(), salt: z.base64().optional() });
type CarriedKey = z.infer<typeof CarriedKey>;

const Header = z.object({
  tenant: z.looseObject({ id: z.string(), origin_id: z.string().nullish(), spec: z.unknown() }),
  data_key: CarriedKey,
  /** The tenant's access to private hosts, under the master key of the installation that granted it. */
  access_seal: z.base64(),
});
export type Header = z.infer<typeof Header>;

export function readHeader(value: unknown): Header {
  const { format, version } = (value ?? {}) as { format?: unknown; version?: unknown };
  if (format !== 'tenon-tenant') refuseArchive('it is not the export of a tenant');
  if (version !== archiveVersion)
    refuseArchive(
      `its format has version ${String(version)}, and this release reads up to ${archiveVersion}`,
    );
  return validate(Header, value, 'header');
}

/** Any line after the header that is not a row. */
export const Marker = z.union([
  WorkspaceEntry,
  z.object({ table: z.string(), columns: z.array(z.string()) }),
  z.object({ workspace: z.object({ owner: z.string(), name: z.string() }) }),
  z.object({ end: z.literal(true) }),
]);

export function refuseArchive(cause: string): never {
  throw new TenonError('invalid_request', `The archive cannot be imported: ${cause}.`);
}

/** The master key stays behind, so the tenant's own key travels with its secrets. */
export async function carryKey(key: Buffer, passphrase?: string): Promise<CarriedKey> {
  if (passphrase === undefined) return { value: key.toString('base64') };
  const salt = randomBytes(16).toString('base64');
  const sealed = (await stretch(passphrase, salt)).seal('data key', key);
  return { value: Buffer.from(sealed).toString('base64'), salt };
}

export async function openCarriedKey({ value, salt }: CarriedKey, passphrase?: string): Promise<Buffer> {
  const bytes = Buffer.from(value, 'base64');
  if (salt === undefined) return bytes.length === 32 ? bytes : refuseArchive('its data key is damaged');
  if (passphrase === undefined) refuseArchive('it has a passphrase. Send that as X-Tenon-Passphrase');
  const key = await stretch(passphrase, salt);
  try {
    return key.open('data key', bytes);
  } catch {
    return refuseArchive('X-Tenon-Passphrase is not its passphrase');
  }
}

async function stretch(passphrase: string, salt: string): Promise<DataKey> {
  const derive = promisify<string, string, number, object, Buffer>(scrypt);
  return new DataKey(await derive(passphrase, salt, 32, { N: 2 ** 15, r: 8, p: 3, maxmem: 2 ** 26 }));
}
