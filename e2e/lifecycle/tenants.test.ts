import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { randomToken } from '@tenon/runtime';
import { Api, gate, useSharedTenon, useTenon } from '@tenon/testing';
import { describe, expect, test, vi } from 'vitest';
import {
  archiveOf,
  download,
  exportOf,
  filesWith,
  importInto,
  linesOf,
  tablesWith,
  withRows,
} from './archives.ts';

const tenon = useTenon();
/** Another installation, with another master key. */
const elsewhere = useSharedTenon();

const newCode = () => `t-${randomToken().slice(0, 10)}`;
const never = new Promise(() => {});
const exec = async (api, session, command) => (await api.tool(session, 'exec', { command })).output;
const inventory =
  'find . -mindepth 1 -printf "%p %y %m %l\\n" | sort; find . -type f -exec sha256sum {} + | sort';

/** Gives a user one of most things, each with a word that is found nowhere else. */
async function furnish({ admin, api }, name) {
  const word = `word${randomToken().slice(0, 12)}`;
  const user = api.as(name);
  await admin.put(`/v1/users/${name}`, { identities: [`chat:${word}`] });
  const session = await user.session({ title: word, metadata: { z: 1, a: word } });
  await user.ask(session, `Hello ${word} "é" \\ \n 😀`);
  await exec(
    user,
    session,
    `mkdir -p src/deep empty; echo ${word} > 'src/deep/a b.txt'; head -c 2500000 /dev/urandom > big.bin;
     printf 'exit 0' > run.sh; chmod 755 run.sh; ln -s src/deep link; : > nothing`,
  );
  await user.post('/v1/memories', { items: [{ content: `The password is ${word}` }] });
  const file = await user.post(`/v1/files?name=a.txt`, word, { 'content-type': 'text/plain' });
  await user.put('/v1/prompts/SOUL.md', word, { 'content-type': 'text/markdown' });
  await user.put('/v1/schedules/yearly', { cron: '0 0 1 7 *', input: word });
  return { word, user, session, file };
}

/** Waits until the background work that follows a turn is done. */
function settle({ id, admin }) {
  const isSettled = async () => {
    expect(await tenon.sql('select from unindexed_runs where tenant_id = $1', [id])).toEqual([]);
    expect((await admin.get('/v1/audit/verify')).unsealed).toBe(0);
  };
  return vi.waitFor(isSettled, { interval: 250, timeout: 60_000 });
}

/** All of a tenant, read from Postgres without the export's help, less what an import has to change. */
async function contentOf(where, id) {
  const tables = await where.sql(
    `select table_name from information_schema.columns c join pg_class on relname = table_name and not relispartition
     where column_name = 'tenant_id' and table_schema = 'public' and relkind in ('r', 'p')
       and table_name not in ('audit_entries', 'audit_heads', 'workspaces', 'budget_holds')`,
  );
  const selects = tables.map(
    ({ table_name }) =>
      `select '${table_name}' as name, array(
         select replace(case '${table_name}' when 'runs' then to_jsonb(t)::text else t::text end, $1, '')
         from ${table_name} t where tenant_id = $1 order by 1) as rows`,
  );
  return Object.fromEntries(
    (await where.sql(selects.join(' union all '), [id])).map(({ name, rows }) => [name, rows]),
  );
}

describe.concurrent('a tenant', () => {
  test('comes back equal after export, erasure and import, and its code inherits nothing meanwhile', async () => {
    const tenant = await tenon.tenant({
      tenant: { name: 'Acme', labels: { team: 'red' }, egress_allow: ['10.1.0.0/16'] },
      model: { pricing: { input: 3, output: 15 } },
    });
    const { id, code, admin } = tenant;
    await admin.patch('/v1/settings', { memory_archive: true });
    const { word, user, session, file } = await furnish(tenant, 'ann');
    await tenon.sql(
      `with s as (insert into sessions (tenant_id, id, owner, agent, metadata, last_seq) values ($1, 'long', 'tenant', 'default', '{}', 10000))
       insert into events (tenant_id, session_id, seq, owner, type, data)
       select $1, 'long', n, 'tenant', 'context.added', json_build_object('text', repeat(md5(n::text), 5), 'source', 'x')
       from generate_series(1, 10000) n`,
      [id],
    );
    const files = await exec(user, session, inventory);
    expect(files).toContain('./link l 777 src/deep');
    await settle(tenant);
    const before = {
      record: await tenon.platform.get(`/admin/v1/tenants/${code}`),
      content: await contentOf(tenon, id),
    };
    const audit = (await admin.get('/v1/audit?limit=500')).data;
    const bill = await tenon.platform.get(
      `/admin/v1/usage?tenant=${code}&group_by=label:team,provider,month`,
    );
    expect(bill.total.cost_usd).toBeGreaterThan(0);
    const archive = await exportOf(tenon, code);

    expect(filesWith(tenon, word)).not.toEqual([]);
    await tenon.platform.delete(`/admin/v1/tenants/${code}`);
    expect(await tablesWith(tenon, word)).toEqual([]);
    expect(await tablesWith(tenon, id)).toEqual(['erasures']);
    expect(filesWith(tenon, word)).toEqual([]);
    expect((await admin.request('GET', '/v1/me')).status).toBe(401);
    expect((await tenon.platform.request('DELETE', `/admin/v1/tenants/${code}`)).status).toBe(404);

    await tenon.platform.put(`/admin/v1/tenants/${code}`, {});
    const heir = new Api(
      tenon.url,
      (await tenon.platform.post(`/admin/v1/tenants/${code}/keys`, { role: 'admin' })).key,
    );
    for (const path of ['sessions', 'providers', 'secrets', 'schedules', 'memories', 'usage'])
      expect((await heir.as('ann').get(`/v1/${path}`)).data, path).toEqual([]);
    expect((await admin.request('GET', '/v1/me')).status).toBe(401);
    await tenon.platform.delete(`/admin/v1/tenants/${code}`);

    const { status, body } = await importInto(tenon, code, archive);
    expect(body).toMatchObject({
      tenant: { ...before.record, id: expect.not.stringMatching(id) },
      workspaces: 1,
      warnings: [],
    });
    expect(status).toBe(201);
    expect(await contentOf(tenon, body.tenant.id)).toEqual(before.content);
    expect((await admin.get('/v1/audit?limit=500')).data.slice(2)).toEqual(audit);
    expect(
      await tenon.platform.get(`/admin/v1/usage?tenant=${code}&group_by=label:team,provider,month`),
    ).toEqual(bill);

    expect(await exec(user, session, inventory)).toBe(files);
    expect(await user.get(`/v1/files/${file.id}`)).toBe(word);
    expect((await user.post('/v1/memories/search', { query: 'password' })).data[0].content).toContain(word);
    expect((await user.ask(session, 'Again')).output).toBe('You said: Again');
    await settle({ id: body.tenant.id, admin });
    expect((await admin.get('/v1/audit/verify')).valid).toBe(true);
  });

  test('moves to an installation with another master key, whose operator decides what it may reach', async () => {
    const tenant = await tenon.tenant({ tenant: { egress_allow: ['10.0.0.0/8'] } });
    const session = await tenant.api.session();
    await tenant.api.ask(session, 'Hello');
    const passphrase = { 'x-tenon-passphrase': 'correct horse battery' };
    const archive = await exportOf(tenon, tenant.code, passphrase);
    for (const wrong of [{}, { 'x-tenon-passphrase': 'incorrect horse battery' }])
      expect((await importInto(elsewhere, 'moved', archive, wrong)).body.error.message).toContain(
        'X-Tenon-Passphrase',
      );

    const { body } = await importInto(elsewhere, 'moved', archive, passphrase);
    expect(body).toMatchObject({
      tenant: { egress_allow: [] },
      warnings: [expect.stringContaining('10.0.0.0/8')],
    });
    await elsewhere.platform.put('/admin/v1/tenants/moved', { egress_allow: [tenon.provider.host] });
    const admin = new Api(elsewhere.url, tenant.admin.key);
    expect((await admin.ask(session, 'Moved')).output).toBe('You said: Moved');
    expect(await admin.get('/v1/audit/verify')).toMatchObject({ valid: true });
  });

  test('can be copied into a prepared tenant, and the original keeps its keys, hooks and runs', async ({
    expect,
  }) => {
    const held = gate();
    const tenant = await tenon.tenant({ script: () => ({ text: ['Thinking', held] }) });
    const { path } = await tenant.admin.put('/v1/hooks/door', { prompt: 'Knock' });
    const session = await tenant.api.session();
    const run = await tenant.api.post(`/v1/sessions/${session}/runs`, { input: 'Hello' });
    await expect.poll(async () => (await tenant.api.get(`/v1/runs/${run.id}`)).status).toBe('running');
    const archive = await exportOf(tenon, tenant.code);
    expect((await importInto(tenon, tenant.code, archive)).body.error).toMatchObject({ code: 'conflict' });

    const code = newCode();
    const prepared = await tenon.platform.put(`/admin/v1/tenants/${code}`, { name: 'Copy' });
    const { body } = await importInto(tenon, code, archive);
    expect(body.tenant).toMatchObject({ id: prepared.id, name: 'Copy' });
    expect(body.warnings.join()).toMatch(/left out: 2.*hooks\/door has a new path.*cancelled: 1/);
    const copy = new Api(
      tenon.url,
      (await tenon.platform.post(`/admin/v1/tenants/${code}/keys`, { role: 'admin' })).key,
    );
    expect((await copy.get('/v1/hooks/door')).path).not.toBe(path);
    expect((await copy.get(`/v1/runs/${run.id}`)).status).toBe('cancelled');
    // The copy's ids are the original's, and a signal for one must not reach the other.
    await tenon.sql('update sessions set active_run_id = $1 where tenant_id = $2', [run.id, prepared.id]);
    await copy.delete(`/v1/sessions/${session}`);
    held.open();
    expect((await tenant.api.get('/v1/me')).tenant).toBe(tenant.code);
    expect((await tenant.api.settled(run.id)).status).toBe('completed');
  });

  test('is not half imported from an archive that is cut short or forged, and nothing is written outside it', async ({
    expect,
  }) => {
    const [tenant, victim] = [await tenon.tenant(), await tenon.tenant()];
    const word = `word${randomToken()}`;
    const session = await tenant.api.session({ title: word });
    await tenant.api.tool(session, 'write_file', { path: 'a.txt', content: word });
    const archive = await exportOf(tenon, tenant.code);
    await tenon.platform.delete(`/admin/v1/tenants/${tenant.code}`);
    const lines = linesOf(archive);
    const [header, ...rest] = lines;
    const adding = (...more) => archiveOf([...lines.slice(0, -1), ...more, lines.at(-1)]);
    const file = (path, offset = 0) => ({ kind: 'file', path, mode: 0o644, offset, base64: btoa(word) });
    const refusals = [
      [Buffer.alloc(0), 'cut short'],
      [Buffer.from('{"format": "tenon-tenant"}'), 'not gzip'],
      [gzipSync(''), 'not the export of a tenant'],
      [archive.subarray(0, -4), 'cut short'],
      [archive.subarray(0, archive.length >> 1), 'cut short'],
      [archiveOf(lines.slice(0, -1)), 'cut short'],
      [archiveOf([{ ...header, version: 2 }, ...rest]), 'version 2'],
      [
        archiveOf([{ ...header, data_key: { value: btoa('k'.repeat(32)) } }, ...rest]),
        'secrets cannot be read',
      ],
      [archiveOf(lines.filter((line) => !line.workspace && !line.kind)), 'lacks the files'],
      [adding({ table: 'tenants', columns: ['id'] }, ['x']), 'table "tenants"'],
      [adding({ table: 'discarded_workspaces', columns: ['id'] }, ['x']), 'table "discarded_workspaces"'],
      [
        archiveOf([header, { table: 'users', columns: ['tenant_id', 'id'] }, [victim.id, 'x']]),
        'users.tenant_id',
      ],
      [archiveOf(withRows(lines, 'events', () => ({ seq: 'one' }))), 'events: invalid input'],
      [archiveOf(withRows(lines, 'events', () => ({ session_id: 'other' }))), 'foreign key'],
      [archiveOf(withRows(lines, 'sessions', () => ({ id: 'a b.>' }))), 'is not an id'],
      [archiveOf(withRows(lines, 'runs', () => ({ created_at: '-infinity' }))), 'out of range'],
      [archiveOf(withRows(lines, 'runs', () => ({ owner: 'user:x' }))), 'does not fit its session'],
      [adding(file('../escaped')), 'within the workspace'],
      [adding(file(join(tenon.home, 'escaped'))), 'within the workspace'],
      [
        adding({ kind: 'link', path: 'out', target: tenon.home }, file('out/escaped')),
        'outside the workspace',
      ],
      [
        adding({ kind: 'link', path: 'out', target: join(tenon.home, 'escaped') }, file('out')),
        'cannot be put',
      ],
      [adding(file('sparse', 2 ** 40)), 'do not follow'],
    ];
    for (const [bytes, words] of refusals) {
      const { status, body } = await importInto(tenon, tenant.code, bytes);
      expect({ status, message: body.error?.message }).toEqual({
        status: 400,
        message: expect.stringContaining(words),
      });
    }
    expect((await tenon.platform.request('GET', `/admin/v1/tenants/${tenant.code}`)).status).toBe(404);
    expect(await tablesWith(tenon, word)).toEqual([]);
    expect(existsSync(join(tenon.home, 'escaped'))).toBe(false);

    const posing = withRows(
      withRows([{ ...header, tenant: { ...header.tenant, id: victim.id } }, ...rest], 'workspaces', () => ({
        plane: `t.${victim.id}`,
      })),
      'runs',
      ({ caller }) => ({ caller: JSON.stringify({ ...JSON.parse(caller), tenant: victim.id }) }),
    );
    const { id } = (await importInto(tenon, tenant.code, archiveOf(posing))).body.tenant;
    expect(id).not.toBe(victim.id);
    expect(
      await tenon.sql(
        `select caller ->> 'tenant' as tenant, plane from runs join workspaces using (tenant_id) where tenant_id = $1`,
        [id],
      ),
    ).toEqual([{ tenant: id, plane: 'pool' }]);
    await expect
      .poll(() => filesWith(tenon, word), { interval: 500, timeout: 60_000 })
      .toEqual([expect.stringContaining(id)]);
  });

  test('is imported from the first version of the format', async () => {
    const archive = gzipSync(readFileSync(join(import.meta.dirname, 'version-1.jsonl')));
    expect((await importInto(elsewhere, 'first', archive)).body).toMatchObject({
      workspaces: 1,
      warnings: [],
    });
    const admin = new Api(
      elsewhere.url,
      (await elsewhere.platform.post('/admin/v1/tenants/first/keys', { role: 'admin' })).key,
    );
    expect(await admin.get('/v1/audit/verify')).toMatchObject({ valid: true });
    const ann = admin.as('ann');
    const [{ id }] = (await ann.get('/v1/sessions')).data;
    expect((await ann.events(id, 'message.assistant'))[0].data.text).toBe('You said: Hello');
    expect((await ann.tool(id, 'read_file', { path: 'notes/a.txt' })).output).toContain('Kept for good');
    expect((await ann.post('/v1/memories/search', { query: 'tea' })).data[0].content).toBe('Ann drinks tea.');
  });

  test('is drained before it is erased, and the call that was cut off is billed', async () => {
    const tenant = await tenon.tenant({
      script: () => ({ text: ['Thinking', never] }),
      tenant: { limits: { budget: { usd: 100, period: 'month' } } },
      model: { pricing: { input: 3, output: 15 } },
    });
    const stream = await tenant.api.stream(`/v1/sessions/${await tenant.api.session()}/runs`, {
      input: 'Hi',
      stream: true,
    });
    await vi.waitFor(() => expect(stream.text).toBe('Thinking'), 60_000);
    await tenon.platform.delete(`/admin/v1/tenants/${tenant.code}`);
    await vi.waitFor(() => expect(stream.ended).toBe(true), 60_000);
    expect(await tablesWith(tenon, tenant.id)).toEqual(['erasures']);
    expect((await tenon.platform.get(`/admin/v1/usage?tenant=${tenant.code}`)).total.requests).toBe(1);
  });
});

describe.concurrent('a user', () => {
  test('is exported and erased with their workspace, while others, the bill and the audit chain stay', async () => {
    const tenant = await tenon.tenant({ model: { pricing: { input: 3, output: 15 } } });
    const { admin } = tenant;
    const [ann, bob] = await Promise.all([furnish(tenant, 'ann'), furnish(tenant, 'bob')]);
    await settle(tenant);
    const lines = linesOf(await download(admin, '/v1/users/ann/export'));
    const rowsOf = (table) => lines.filter((line) => line.table === table).map(({ row }) => row);
    expect(lines[0]).toMatchObject({ format: 'tenon-user', version: 1, user: 'ann' });
    expect(rowsOf('sessions')).toMatchObject([{ id: ann.session, metadata: { a: ann.word } }]);
    expect(rowsOf('users')).toMatchObject([{ id: 'ann' }]);
    expect(rowsOf('files')).toMatchObject([{ content: btoa(ann.word) }]);
    expect(rowsOf('usage_records')).toMatchObject([{ user_id: 'ann' }]);
    expect(lines.find(({ path }) => path === 'src/deep/a b.txt').base64).toBe(btoa(`${ann.word}\n`));
    expect(JSON.stringify(lines)).not.toContain(bob.word);

    const [{ total }, bobs] = [await admin.get('/v1/usage'), await tablesWith(tenon, bob.word)];
    expect(await tablesWith(tenon, ann.word)).toEqual(
      expect.arrayContaining(['audit_entries', 'memory_postings']),
    );
    await admin.delete('/v1/users/ann');
    expect(await tablesWith(tenon, ann.word)).toEqual([]);
    expect(filesWith(tenon, ann.word)).toEqual([]);
    expect(await tablesWith(tenon, bob.word)).toEqual(bobs);
    expect(filesWith(tenon, bob.word)).not.toEqual([]);
    const usage = await admin.get('/v1/usage?group_by=user');
    expect([usage.total, usage.data.map(({ user }) => user)]).toEqual([total, ['bob', null]]);
    expect(await admin.get('/v1/audit/verify')).toMatchObject({ valid: true });
    expect((await ann.user.get('/v1/sessions')).data).toEqual([]);

    await tenon.sql(
      `update audit_entries set target = 'other' where tenant_id = $1 and redaction is not null`,
      [tenant.id],
    );
    expect(await admin.get('/v1/audit/verify')).toMatchObject({ valid: false });
  });

  test('is exported without the context that a backend gave', async ({ expect }) => {
    const { admin, api } = await tenon.tenant();
    const { token } = await api.post('/v1/tokens', { user: 'ann', agents: ['default'], context: 'risk: 7' });
    const session = await api.as('ann').session();
    await new Api(tenon.url, token).ask(session, 'one');
    await api.as('ann').ask(session, 'two', { context: 'risk: 9' });
    const lines = linesOf(await download(admin, '/v1/users/ann/export'));
    expect(lines.filter(({ table }) => table === 'runs')).toHaveLength(2);
    expect(JSON.stringify(lines)).not.toContain('risk: ');
  });

  test('is exported under their own name, in any script', async ({ expect }) => {
    const { admin } = await tenon.tenant();
    const id = encodeURIComponent('张三');
    await admin.put(`/v1/users/${id}`, {});
    const response = await admin.send('GET', `/v1/users/${id}/export`);
    await response.arrayBuffer();
    expect(response.headers.get('content-disposition')).toContain(`filename*=UTF-8''${id}.jsonl.gz`);
  });

  test('loses what a request under way wrote after the erasure, but a new user of that id loses nothing', async ({
    expect,
  }) => {
    const { id, admin, api } = await tenon.tenant();
    for (const name of ['ann', 'bob']) {
      await api.as(name).session();
      await admin.delete(`/v1/users/${name}`);
    }
    await tenon.sql(
      `insert into sessions (tenant_id, id, owner, agent, metadata) values ($1, 'late', 'user:ann', 'default', '{}')`,
      [id],
    );
    const kept = await api.as('bob').session();
    await tenon.sql(`update erasures set purged_at = now() - interval '1 hour' where tenant_id = $1`, [id]);
    await expect
      .poll(() => tenon.sql('select from erasures where tenant_id = $1', [id]), {
        interval: 250,
        timeout: 60_000,
      })
      .toEqual([]);
    expect(await tenon.sql('select id from sessions where tenant_id = $1', [id])).toEqual([{ id: kept }]);
  });
});
