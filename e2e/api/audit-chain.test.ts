import { sql, useSharedTenon } from '@tenon/testing';
import { expect, test } from 'vitest';

const tenon = useSharedTenon();

async function sealed({ admin }, { poll } = expect) {
  await poll(async () => (await admin.get('/v1/audit/verify')).unsealed).toBe(0);
  return admin.get('/v1/audit/verify');
}

test('services can add entries, but neither change nor delete them', async () => {
  for (const statement of [
    "update audit_entries set target = ''",
    'delete from audit_entries',
    'truncate audit_entries',
  ]) {
    await expect(sql(tenon.postgres.service, statement)).rejects.toThrow('permission denied');
  }
});

const last = 'seq = (select seq from audit_heads where tenant_id = $1)';

test.concurrent.for([
  [
    'an edited entry',
    `update audit_entries set details = '{"forged": true}' where tenant_id = $1 and seq = 2`,
    'Entry 2 has been changed',
  ],
  [
    'a changed time',
    `update audit_entries set at = at + interval '1 ms' where tenant_id = $1 and ${last}`,
    'has been changed',
  ],
  [
    'a removed entry',
    'delete from audit_entries where tenant_id = $1 and seq = 2',
    'Entry 2 has been removed',
  ],
  [
    'a removed first entry',
    'delete from audit_entries where tenant_id = $1 and seq = 1',
    'Entry 1 has been removed',
  ],
  ['a removed last entry', `delete from audit_entries where tenant_id = $1 and ${last}`, 'The chain ends at'],
  ['a head that was moved back', 'update audit_heads set seq = seq - 1 where tenant_id = $1', 'signed head'],
  ['a removed head', 'delete from audit_heads where tenant_id = $1', 'signed head'],
])('verify finds %s, also after more entries have come', async ([, tampering, problem], { expect }) => {
  const tenant = await tenon.tenant();
  const before = await sealed(tenant, expect);
  expect(before).toMatchObject({
    valid: true,
    sealed_through: (await tenant.admin.get('/v1/audit')).data.length,
  });

  await tenon.sql(tampering, [tenant.id]);
  expect(await tenant.admin.get('/v1/audit/verify')).toMatchObject({
    valid: false,
    problem: expect.stringContaining(problem),
  });
  await tenant.admin.put('/v1/users/later', {});
  await sealed(await tenon.tenant(), expect);
  expect((await tenant.admin.get('/v1/audit/verify')).valid).toBe(false);
});

test('retention removes old entries and leaves an anchor from which the rest still verify', async () => {
  await tenon.sql(`
    create function backdate() returns trigger language plpgsql as $$ begin new.at := now() - interval '10 days'; return new; end $$;
    create trigger backdate before insert on audit_entries for each row execute function backdate()`);
  const tenant = await tenon.tenant();
  await tenon.sql('drop trigger backdate on audit_entries');
  const old = (await sealed(tenant)).sealed_through;

  await tenant.admin.patch('/v1/settings', { audit: { retention_days: 7 } });
  await expect
    .poll(() => tenant.admin.get('/v1/audit/verify'))
    .toMatchObject({ valid: true, pruned_through: old, sealed_through: old + 1 });
  expect((await tenant.admin.get('/v1/audit')).data).toMatchObject([
    { target: 'settings/tenant', seq: old + 1 },
  ]);
});
