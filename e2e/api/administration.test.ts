import { globSync } from 'node:fs';
import { Api, gate, providerKey, steps, useSharedTenon } from '@tenon/testing';
import { expect, test } from 'vitest';

const tenon = useSharedTenon();
const status = async (api, ...request) => (await api.request(...request)).status;

test('a document is created, revised under If-Match, and unchanged by sending back what GET gave', async () => {
  const { admin } = await tenon.tenant();
  const created = await admin.request('PUT', '/v1/agents/ops', { model: 'big' });
  expect(created).toMatchObject({ status: 201, body: { name: 'ops', revision: 1, model: 'main:big' } });
  expect(await admin.request('PUT', '/v1/agents/ops', created.body)).toMatchObject({
    status: 200,
    body: created.body,
  });

  const ifMatch = { 'if-match': created.headers.get('etag') };
  const rivals = await Promise.all(
    ['a', 'b'].map((instructions) => status(admin, 'PUT', '/v1/agents/ops', { instructions }, ifMatch)),
  );
  expect(new Set(rivals)).toEqual(new Set([200, 409]));
  expect((await admin.request('PUT', '/v1/agents/ops', { instrucions: 'x' })).body.error.message).toContain(
    'instrucions',
  );
  expect((await admin.request('PUT', '/v1/agents/ops', { model: 'huge' })).body.error.message).toContain(
    'main:big',
  );
});

test('a change applies to the next run, unless the session has pinned a revision', async () => {
  const { admin, api } = await tenon.tenant({ script: ({ system }) => system });
  await admin.put('/v1/agents/ops', { instructions: 'First rules.' });
  const [following, pinned] = [
    await api.session({ agent: 'ops' }),
    await api.session({ agent: 'ops', revision: 1 }),
  ];
  expect((await api.ask(following, 'hi')).output).toContain('First rules.');
  await admin.put('/v1/agents/ops', { instructions: 'Second rules.' });
  expect(await api.ask(following, 'hi')).toMatchObject({
    output: expect.stringContaining('Second rules.'),
    agent_revision: 2,
  });
  expect(await api.ask(pinned, 'hi')).toMatchObject({
    output: expect.stringContaining('First rules.'),
    agent_revision: 1,
  });
  expect(await status(api, 'POST', '/v1/sessions', { agent: 'ops', revision: 3 })).toBe(404);
});

test('settings take a merge patch, and null restores a default', async () => {
  const { admin } = await tenon.tenant();
  await admin.patch('/v1/settings', { models: { default: 'big' } });
  expect((await admin.patch('/v1/settings', { models: { fast: 'big' } })).models).toMatchObject({
    default: 'main:big',
    fast: 'main:big',
  });
  await admin.patch('/v1/settings', { models: { default: null } });
  expect((await admin.get('/v1/settings')).models).toMatchObject({ default: null, fast: 'main:big' });
  expect(await status(admin, 'PATCH', '/v1/settings', { modles: {} })).toBe(400);
});

test('lists page through everything once', async () => {
  const { api } = await tenon.tenant();
  const made = [];
  for (let n = 0; n < 5; n++) made.unshift(await api.session());
  const seen = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await api.get(`/v1/sessions?limit=2${cursor && `&cursor=${cursor}`}`);
    seen.push(...page.data.map(({ id }) => id));
    cursor = page.next_cursor;
  }
  expect(seen).toEqual(made);
});

test('a secret is write-only, stored encrypted, and redacted from tool results', async () => {
  const value = 'hunter2-very-secret';
  const script = steps(
    { calls: [{ name: 'read_file', input: { path: 'env' } }] },
    ({ results }) => results[0],
  );
  const { admin, api, id } = await tenon.tenant({ script });
  await admin.put('/v1/secrets/db', { value });
  const provider = await admin.get('/v1/providers/main');
  expect(provider.api_key).toBe('${secret:providers.main.api_key}');
  await admin.put('/v1/providers/main', provider);

  const everything = await tenon.sql(
    `select encode(sealed, 'escape') as row from secrets where tenant_id = $1
     union all select d::text from document_revisions d union all select a::text from audit_entries a union all select k::text from keys k`,
    [id],
  );
  for (const secret of [value, providerKey, admin.key])
    expect(JSON.stringify([everything, await admin.get('/v1/secrets'), tenon.launcher.stderr])).not.toContain(
      secret,
    );

  await api.tool(await api.session({ workspace: 'w' }), 'write_file', {
    path: 'env',
    content: `PASSWORD=${value}`,
  });
  expect((await api.ask(await api.session({ workspace: 'w' }), 'read')).output).toBe('PASSWORD=[secret db]');
});

test('a reference to a missing secret fails the run and says which', async () => {
  const { api } = await tenon.tenant({ provider: { api_key: '${secret:absent}' } });
  expect((await api.ask(await api.session(), 'hi')).error.message).toContain('PUT /v1/secrets/absent');
});

test('a member key is its one user, and a group’s session is its members’', async () => {
  const { admin, api } = await tenon.tenant();
  await admin.put('/v1/users/ann', { groups: ['ops'] });
  await admin.put('/v1/users/cat', { groups: ['ops'] });
  const ann = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'member', user: 'ann' })).key);
  expect(await ann.get('/v1/me')).toMatchObject({ role: 'member', user: 'ann', groups: ['ops'] });
  expect(await status(ann.as('bob'), 'GET', '/v1/sessions')).toBe(403);
  expect(await status(api.as(''), 'GET', '/v1/sessions')).toBe(400);

  const session = await ann.session({ group: 'ops' });
  expect((await api.as('cat').ask(session, 'hi')).status).toBe('completed');
  expect(await status(api.as('bob'), 'GET', `/v1/sessions/${session}`)).toBe(404);
  expect(await status(api.as('bob'), 'POST', '/v1/sessions', { group: 'ops' })).toBe(403);
});

test('changes are audited, and so is an admin who acts as a user', async () => {
  const { admin } = await tenon.tenant();
  await admin.as('ann').get('/v1/sessions');
  const { data } = await admin.get('/v1/audit');
  expect(data[0]).toMatchObject({
    action: 'user.act_as',
    target: 'ann',
    actor: { role: 'admin' },
    details: { action: 'GET /v1/sessions' },
  });
  expect(data.map(({ action, target }) => `${action} ${target}`)).toContain('document.put providers/main');
});

test('revoking a key refuses it and ends its open streams', async () => {
  const { admin } = await tenon.tenant({ script: () => ({ text: ['Hello', gate()] }) });
  const { id, key } = await admin.post('/v1/keys', { role: 'service' });
  const api = new Api(tenon.url, key);
  const stream = await api.stream(`/v1/sessions/${await api.session()}/runs`, { input: 'hi', stream: true });
  await admin.delete(`/v1/keys/${id}`);
  expect(await status(api, 'GET', '/v1/sessions')).toBe(401);
  expect((await stream.untilEnded()).at(-1).error.code).toBe('unauthenticated');
});

test('a suspended tenant or user is refused until made active again', async () => {
  const { admin, api, code } = await tenon.tenant();
  await admin.put('/v1/users/ann', { status: 'suspended' });
  expect([await status(api.as('ann'), 'GET', '/v1/me'), await status(api, 'GET', '/v1/me')]).toEqual([
    403, 200,
  ]);
  await tenon.platform.put(`/admin/v1/tenants/${code}`, { status: 'suspended' });
  expect(await status(api, 'GET', '/v1/me')).toBe(403);
  await tenon.platform.put(`/admin/v1/tenants/${code}`, {});
  expect(await status(api, 'GET', '/v1/me')).toBe(200);
});

test('deleting a user erases their rows and files, and nobody else’s', async () => {
  const { admin, api, id } = await tenon.tenant();
  const sessions = {};
  for (const user of ['ann', 'bob']) {
    sessions[user] = await api.as(user).session();
    await api.as(user).tool(sessions[user], 'write_file', { path: `${user}.txt`, content: 'mine' });
  }
  const files = () =>
    globSync(`volume/workspaces/${id}/**/*.txt`, { cwd: tenon.home }).map((path) => path.split('/').at(-1));
  expect(files()).toHaveLength(2);
  await admin.delete('/v1/users/ann');
  await expect.poll(files).toEqual(['bob.txt']);
  expect(await tenon.sql('select distinct owner from events where tenant_id = $1', [id])).toEqual([
    { owner: 'user:bob' },
  ]);
  expect(await status(api.as('ann'), 'GET', `/v1/sessions/${sessions.ann}`)).toBe(404);
});
