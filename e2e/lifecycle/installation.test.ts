import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { randomToken } from '@tenon/runtime';
import { readKey } from '@tenon/servers';
import { Api, sql, testPort, useTenon } from '@tenon/testing';
import { expect, test } from 'vitest';
import { download, exportOf, importInto, linesOf, tablesWith } from './archives.ts';

// These watch or change the whole installation, so they run one at a time.

const tenon = useTenon();

test('an export goes no faster than it is read, frees its connection when its reader leaves, and carries the largest file', async () => {
  const { api, code, id } = await tenon.tenant();
  const content = randomBytes(20 * 2 ** 20);
  const file = await api.post('/v1/files?name=large', content);
  const archive = await exportOf(tenon, code);
  await tenon.sql(
    `insert into files (tenant_id, id, owner, name, media_type, size, sha256, content)
     select tenant_id, id || n, owner, name, media_type, size, sha256, content from files, generate_series(1, 2) n where tenant_id = $1`,
    [id],
  );
  const exporting = () =>
    sql(
      tenon.postgres.superuser,
      `select wait_event from pg_stat_activity where datname = current_database() and query like 'select to_json(array%'`,
    );
  const response = await tenon.platform.send('GET', `/admin/v1/tenants/${code}/export`);
  await expect.poll(exporting).toEqual([{ wait_event: 'ClientWrite' }]);
  await response.body.cancel();
  await expect.poll(exporting).toEqual([]);

  await tenon.platform.delete(`/admin/v1/tenants/${code}`);
  await importInto(tenon, code, archive);
  expect((await download(api, `/v1/files/${file.id}`)).equals(content)).toBe(true);
});

test('tables that are added later are exported, imported and erased, even if they refer to each other', async () => {
  await tenon.sql(`
    create table hens (tenant_id text, id text, owner text, egg text, primary key (tenant_id, id));
    create table eggs (tenant_id text, id text, user_id text, hen text, primary key (tenant_id, id),
      foreign key (tenant_id, hen) references hens on delete set null (hen) deferrable);
    alter table hens add foreign key (tenant_id, egg) references eggs deferrable;
    call protect_tenant_table('hens'); call protect_tenant_table('eggs');
    grant select, insert, update, delete on hens, eggs to tenon_service`);
  const { id, code, admin } = await tenon.tenant();
  await admin.put('/v1/users/ann', {});
  await tenon.sql(
    `with h as (insert into hens values ($1, 'h', 'user:ann', 'e')) insert into eggs values ($1, 'e', 'ann', 'h')`,
    [id],
  );
  const poultry = () => tenon.sql('select egg as name from hens union all select hen from eggs');
  const archive = await exportOf(tenon, code);
  await tenon.platform.delete(`/admin/v1/tenants/${code}`);
  expect(await poultry()).toEqual([]);
  await importInto(tenon, code, archive);
  expect(await poultry()).toEqual([{ name: 'e' }, { name: 'h' }]);
  expect(linesOf(await download(admin, '/v1/users/ann/export')).map(({ table }) => table)).toEqual(
    expect.arrayContaining(['hens', 'eggs']),
  );
  await admin.delete('/v1/users/ann');
  expect(await poultry()).toEqual([]);
});

test('an erasure that a crash cuts off is finished, and the master key is rotated while requests are served', async () => {
  const [doomed, tenant] = [await tenon.tenant(), await tenon.tenant()];
  await tenon.platform.put('/admin/v1/providers/shared', {
    protocol: 'openai',
    base_url: tenant.model.url,
    tenants: [tenant.code],
  });
  await doomed.api.tool(await doomed.api.session(), 'write_file', { path: 'a.txt', content: 'x' });
  // A call that is never settled keeps the erasure draining.
  await tenon.sql(
    `insert into budget_holds (tenant_id, id, nanos, record, expires_at) values ($1, 'h', 0, '{}', 'infinity')`,
    [doomed.id],
  );
  const [oldKey, newKey] = [readKey(tenon.home, 'master'), randomToken()];
  const port = await testPort();
  const gateway = await tenon.replica('gateway', { TENON_PORT: String(port) });
  const erasing = new Api(`http://127.0.0.1:${port}`, tenon.platform.key)
    .delete(`/admin/v1/tenants/${doomed.code}`)
    .catch(() => 'cut off');
  await expect
    .poll(async () => (await tenon.platform.get(`/admin/v1/tenants/${doomed.code}`)).status)
    .toBe('suspended');
  expect(
    (await tenon.platform.request('PUT', `/admin/v1/tenants/${doomed.code}`, {})).body.error.message,
  ).toContain('being erased');
  await gateway.stop('SIGKILL');
  expect(await erasing).toBe('cut off');
  await tenon.launcher.stop();
  await tenon.sql('delete from budget_holds');

  Object.assign(tenon.variables, { TENON_MASTER_KEY: newKey, TENON_SPARE_MASTER_KEY: oldKey });
  await tenon.launch();
  await expect
    .poll(() => tablesWith(tenon, doomed.id), { interval: 250, timeout: 60_000 })
    .toEqual(['erasures']);
  expect(readdirSync(join(tenon.home, 'volume/workspaces', doomed.id))).toEqual([]);

  const { spare, ...others } = await tenon.platform.get('/admin/v1/master-key');
  expect(others).toEqual({ current: 0, unreadable: 0 });
  const turn = async () => (await tenant.api.ask(await tenant.api.session(), 'Hi')).output;
  const [rotated, ...answers] = await Promise.all([
    tenon.platform.post('/admin/v1/master-key/rotate'),
    turn(),
    turn(),
  ]);
  expect([rotated, answers]).toEqual([
    { current: spare, spare: 0, unreadable: 0 },
    ['You said: Hi', 'You said: Hi'],
  ]);

  tenon.variables.TENON_SPARE_MASTER_KEY = undefined;
  await tenon.restart();
  expect(await turn()).toBe('You said: Hi');
  expect(await tenant.admin.get('/v1/audit/verify')).toMatchObject({ valid: true });
  expect((await tenon.platform.get('/admin/v1/providers/shared')).base_url).toBe(tenant.model.url);
}, 180_000);
