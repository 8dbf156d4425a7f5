import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { TenonClient } from '@tenon/client';
import { getTenant, hasCode, putTenant, readJson, TenantCode, TenantSpec, validate } from '@tenon/contracts';
import { Environment, whileUnavailable } from '@tenon/runtime';
import { z } from 'zod';

const AdminVariables = z.object({ TENON_URL: z.url(), TENON_ADMIN_KEY: z.string() });

const Declared = TenantSpec.extend({ status: TenantSpec.shape.status.unwrap().optional() });

/** The file decides all of a tenant's settings, but lifts no suspension unless it says so. It deletes no tenant. */
export async function register(file: string): Promise<void> {
  const { TENON_URL: url, TENON_ADMIN_KEY: key } = new Environment(process.env).read(AdminVariables);
  const tenants = validate(z.record(TenantCode, Declared), readJson(readFileSync(file), file), file);
  const client = new TenonClient({ url, key });
  for (const [code, declared] of Object.entries(tenants)) {
    const outcome = await whileUnavailable({ forMs: 600_000 }, () => apply(client, code, declared));
    console.log(`${code}: ${outcome}`);
  }
}

async function apply(client: TenonClient, code: string, declared: z.infer<typeof Declared>): Promise<string> {
  const params = { code };
  const found = await client.call(getTenant, { params }).catch((error: unknown) => {
    if (!hasCode(error, 'not_found')) throw error;
  });
  const body = { ...declared, status: declared.status ?? found?.status };
  // A PUT would add to the audit log, and make every replica load the tenant again.
  if (found && isDeepStrictEqual(found, { ...body, code, id: found.id, created_at: found.created_at }))
    return 'unchanged';
  await client.call(putTenant, { params, body });
  return found ? 'updated' : 'created';
}
