import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { Api, TestIssuer, useTenon } from '@tenon/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';

const company = await TestIssuer.start({
  ann: { groups: ['red-leads', 'red', 'blue', 'sre'] },
  root: { groups: ['platform-admins'] },
});
const tenon = useTenon({ variables: company.variables });
const started = [company];
afterAll(() => started.forEach((issuer) => issuer.close()));

async function ownIssuer(people, oidc = { default_role: 'member' }) {
  const issuer = await TestIssuer.start(people);
  started.push(issuer);
  const tenant = await tenon.tenant({ tenant: issuer.tenantSpec(oidc) });
  const signed = (claims) => new Api(tenon.url, issuer.signed({ aud: 'tenon-public', ...claims }));
  return { issuer, ...tenant, signed };
}

const team = (roles, more = {}) => tenon.tenant({ tenant: { oidc: { roles, ...more } } });
const inTenant = ({ code }) => ({ 'x-tenon-tenant': code });
const me = (api, headers?) => api.request('GET', '/v1/me', undefined, headers);
const anyone = () => new Api(tenon.url, '');
const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');

describe('the platform’s issuer', () => {
  test('a person in two teams gets the right role in each, and nothing in a third', async () => {
    const red = await team({ red: 'member', 'red-leads': 'admin' });
    const blue = await team({ blue: 'member' }, { groups: { sre: 'on-call', dba: 'data' } });
    const green = await team({ green: 'admin' });
    const ann = new Api(tenon.url, await company.token('ann'));
    const user = `${company.url}:ann`;

    expect((await me(ann, inTenant(red))).body).toEqual({
      tenant: red.code,
      role: 'admin',
      user,
      groups: [],
    });
    expect((await me(ann, inTenant(blue))).body).toMatchObject({ role: 'member', groups: ['on-call'] });
    expect((await ann.request('PUT', '/v1/agents/a', {}, inTenant(red))).status).toBe(201);
    expect((await ann.request('PUT', '/v1/agents/a', {}, inTenant(blue))).status).toBe(403);
    for (const other of [green, { code: 'no-such-tenant' }])
      expect((await me(ann, inTenant(other))).status).toBe(403);
    expect((await ann.request('GET', '/admin/v1/tenants')).status).toBe(403);
    expect((await me(ann)).body.error.message).toMatch(/^X-Tenon-Tenant: choose one of /);

    const identity = await ann.get('/v1/identity');
    expect(identity).toMatchObject({ kind: 'person', name: 'ann@example.com', platform_admin: false });
    expect(Object.fromEntries(identity.tenants.map(({ code, role }) => [code, role]))).toEqual({
      [red.code]: 'admin',
      [blue.code]: 'member',
    });

    const { id } = await ann.post('/v1/sessions', {}, inTenant(blue));
    const run = await ann.post(`/v1/sessions/${id}/runs`, { input: 'hi', wait: true }, inTenant(blue));
    expect(run.output).toBe('You said: hi');
    expect((await ann.request('GET', `/v1/sessions/${id}`, undefined, inTenant(red))).status).toBe(404);
    expect((await blue.api.as('ann').request('GET', `/v1/sessions/${id}`)).status).toBe(404);
    expect((await me(ann.as('bob'), inTenant(blue))).status).toBe(403);
  });

  test('the audit names the person: as an admin, acting for a user, in a run, and as platform admin', async () => {
    const { admin, code } = await team({ audited: 'admin' });
    const eve = new Api(
      tenon.url,
      company.signed({ sub: 'e-1', email: 'eve@example.com', groups: ['audited'] }),
    );
    await eve.put('/v1/secrets/s', { value: 'something' });
    await eve.as('bob').get('/v1/sessions');
    await eve.tool(await eve.session(), 'list_files', {});
    const root = new Api(tenon.url, await company.token('root'));
    await root.post(`/admin/v1/tenants/${code}/keys`, { role: 'auditor' });
    await root.put(`/admin/v1/tenants/${code}`, { name: 'Renamed' });

    const actorOf = async (action) => (await admin.get(`/v1/audit?action=${action}`)).data[0].actor;
    for (const action of ['secret.put', 'user.act_as', 'tool.executed'])
      expect((await actorOf(action)).person).toEqual({ id: `${company.url}:e-1`, name: 'eve@example.com' });
    for (const action of ['key.create', 'tenant.put'])
      expect(await actorOf(action)).toMatchObject({ role: 'platform', person: { name: 'root@example.com' } });
    expect((await me(root, { 'x-tenon-tenant': code })).status).toBe(403);
  });

  test('expired, wrong-audience, unsigned, forged and wrong-issuer tokens are refused', async () => {
    await team({ strict: 'member' });
    const stranger = await TestIssuer.start({});
    started.push(stranger);
    const claims = { sub: 'sam', groups: ['strict'] };
    const good = company.signed(claims);
    const [header, payload, signature] = good.split('.');
    const shared = `${encode({ alg: 'HS256' })}.${payload}`;
    const refused = {
      expired: company.signed({ ...claims, exp: Math.floor(Date.now() / 1000) - 1 }),
      'never expiring': company.signed({ ...claims, exp: undefined }),
      'not yet valid': company.signed({ ...claims, nbf: Math.floor(Date.now() / 1000) + 600 }),
      'another client’s': await company.token('ann', 'tenon-public'),
      'without an audience': company.signed({ ...claims, aud: undefined }),
      'without a subject': company.signed({ ...claims, sub: undefined }),
      unsigned: `${encode({ alg: 'none' })}.${payload}.`,
      'under the client secret': `${shared}.${createHmac('sha256', 'the-client-secret').update(shared).digest('base64url')}`,
      altered: `${header}.${encode({ ...JSON.parse(atob(payload.replaceAll('-', '+').replaceAll('_', '/'))), sub: 'ann' })}.${signature}`,
      'another issuer’s': stranger.signed(claims),
      'another issuer’s in this one’s name': stranger.signed({ ...claims, iss: company.url }),
      'this issuer’s in another’s name': company.signed({ ...claims, iss: stranger.url }),
      garbage: 'eyJ.not.json',
    };
    expect((await me(new Api(tenon.url, good))).status).toBe(200);
    for (const [which, token] of Object.entries(refused))
      expect((await me(new Api(tenon.url, token))).status, which).toBe(401);
    expect(stranger.requests).toEqual([]);
  });

  test('a browser signs in with a code and PKCE, and refreshes, through the gateway', async () => {
    const { authorization_url } = await anyone().get('/v1/sign-in');
    const code_verifier = 'v'.repeat(43);
    const redirect_uri = `${tenon.url}/`;
    const code_challenge = createHash('sha256').update(code_verifier).digest('base64url');
    const query = new URLSearchParams({ redirect_uri, code_challenge, code_challenge_method: 'S256' });
    const grant = async () => ({
      grant: 'code',
      code: (await company.visit(`${authorization_url}&${query.toString()}`, 'root')).searchParams.get(
        'code',
      ),
      code_verifier,
      redirect_uri,
    });

    const stolen = { ...(await grant()), code_verifier: 'w'.repeat(43) };
    expect((await anyone().request('POST', '/v1/sign-in/token', stolen)).status).toBe(401);
    const { refresh_token } = await anyone().post('/v1/sign-in/token', await grant());
    const { token } = await anyone().post('/v1/sign-in/token', { grant: 'refresh', refresh_token });
    expect(await new Api(tenon.url, token).get('/v1/identity')).toMatchObject({ platform_admin: true });
  });
});

describe('a tenant’s own issuer', () => {
  test('a terminal signs in by the device flow, and the token counts in that tenant alone', async () => {
    const { issuer, code } = await ownIssuer({ dan: { groups: ['platform-admins', 'green'] } });
    expect(await anyone().get(`/v1/sign-in?tenant=${code}`)).toMatchObject({
      issuer: issuer.url,
      device: true,
    });
    const device = await anyone().post('/v1/sign-in/device', { tenant: code });
    const poll = () =>
      anyone().post('/v1/sign-in/token', { grant: 'device', tenant: code, device_code: device.device_code });
    expect(await poll()).toEqual({ status: 'pending' });
    await issuer.visit(device.verification_uri_complete, 'dan');

    const dan = new Api(tenon.url, (await poll()).token);
    expect(await dan.get('/v1/identity')).toMatchObject({
      platform_admin: false,
      tenants: [{ code, role: 'member' }],
    });
    expect((await dan.request('GET', '/admin/v1/tenants')).status).toBe(403);
  });

  test('a client secret is taken from the tenant’s secrets', async () => {
    const { admin, code } = await ownIssuer({}, { client_id: 'tenon', client_secret: '${secret:sso}' });
    const start = () => anyone().request('POST', '/v1/sign-in/device', { tenant: code });
    await admin.put('/v1/secrets/sso', { value: 'a wrong one' });
    expect((await start()).body.error.details).toEqual({ error: 'invalid_client' });
    await admin.put('/v1/secrets/sso', { value: 'the-client-secret' });
    expect((await start()).status).toBe(200);
  });

  test('a key rotation at the issuer is followed', async () => {
    const { issuer } = await ownIssuer({ dan: {} });
    const before = new Api(tenon.url, await issuer.token('dan', 'tenon-public'));
    expect((await me(before)).status).toBe(200);
    await issuer.rotateKey();
    const after = new Api(tenon.url, await issuer.token('dan', 'tenon-public'));
    await expect.poll(async () => (await me(after)).status).toBe(200);
    await expect.poll(async () => (await me(before)).status).toBe(401);
  });

  test('an issuer is reached only through the egress guard', async () => {
    const { issuer, code, signed } = await ownIssuer({});
    await tenon.platform.put(`/admin/v1/tenants/${code}`, { oidc: issuer.tenantSpec().oidc });
    for (const answer of [
      await me(signed({ sub: 'a' })),
      await anyone().request('GET', `/v1/sign-in?tenant=${code}`),
    ])
      expect(answer.body.error.message).toContain('is not a public address');
    expect(issuer.requests).toEqual([]);
  });

  test('a person is the user who has their identity, or whom a chosen claim names', async () => {
    const { issuer, admin, signed } = await ownIssuer({}, { default_role: 'member', user_claim: 'email' });
    await admin.put('/v1/users/u-7', { identities: [`${issuer.url}:linked`] });
    const email = 'zoe@example.com';
    const verified = { email, email_verified: true };
    expect((await me(signed({ sub: 'linked', ...verified }))).body.user).toBe('u-7');
    expect((await me(signed({ sub: 'zoe', ...verified }))).body.user).toBe(email);
    expect((await me(signed({ sub: 'mallory', email, email_verified: false }))).status).toBe(403);
    expect((await me(signed({ sub: 'nameless', email_verified: true }))).status).toBe(403);
    await admin.put(`/v1/users/${email}`, { status: 'suspended' });
    await expect.poll(async () => (await me(signed({ sub: 'zoe', ...verified }))).status).toBe(403);
  });

  test('an email with no email_verified counts only where the tenant assumes it', async () => {
    const statuses = [];
    for (const assume_email_verified of [undefined, true]) {
      const { signed } = await ownIssuer(
        {},
        { default_role: 'member', user_claim: 'email', assume_email_verified },
      );
      for (const email_verified of [undefined, false])
        statuses.push((await me(signed({ sub: 'zoe', email: 'zoe@example.com', email_verified }))).status);
    }
    expect(statuses).toEqual([403, 403, 200, 403]);
  });

  test('removing a mapping takes its group from those who had it by the mapping', async () => {
    const oidc = { default_role: 'member', user_claim: 'sub', groups: { A: 'a', B: 'b' } };
    const { issuer, admin, code, signed } = await ownIssuer({}, oidc);
    await admin.put('/v1/users/lee', { groups: ['a'] });
    const kim = signed({ sub: 'kim', groups: ['A', 'B'] });
    expect((await me(kim)).body.groups).toEqual(['a', 'b']);
    await tenon.platform.put(`/admin/v1/tenants/${code}`, issuer.tenantSpec({ ...oidc, groups: { B: 'b' } }));
    expect((await admin.get('/v1/users/kim')).groups).toEqual(['b']);
    expect((await admin.get('/v1/users/lee')).groups).toEqual(['a']);
    await expect.poll(async () => (await me(kim)).body.groups).toEqual(['b']);
  });

  test('mapped groups follow the token, and the others stay', async () => {
    const oidc = {
      default_role: 'member',
      user_claim: 'sub',
      groups_claim: 'realm.roles',
      groups: { A: 'a', B: 'b' },
    };
    const { admin, signed } = await ownIssuer({}, oidc);
    await admin.put('/v1/users/kim', { groups: ['a', 'by-hand'] });
    expect((await me(signed({ sub: 'kim', realm: { roles: 'B' } }))).body.groups).toEqual(['by-hand', 'b']);
    expect((await admin.get('/v1/users/kim')).groups).toEqual(['by-hand', 'b']);
  });

  test('a socket ends when its token expires, and when its group loses the role', async () => {
    const { issuer, code, signed } = await ownIssuer({}, { roles: { staff: 'member' } });
    const lasting = await signed({ sub: 'a', groups: ['staff'] }).socket();
    await lasting.until('result');
    const brief = await signed({
      sub: 'b',
      groups: ['staff'],
      exp: Math.ceil(Date.now() / 1000) + 3,
    }).socket();
    expect((await brief.untilEnded()).at(-1).error.message).toContain('expired');
    expect(lasting.ended).toBe(false);
    await tenon.platform.put(`/admin/v1/tenants/${code}`, issuer.tenantSpec({ roles: { staff: 'auditor' } }));
    expect((await lasting.untilEnded()).at(-1).error.code).toBe('forbidden');
  });
});

test('X-Tenon-Tenant cannot move a key, and a mapping that cannot work is refused', async () => {
  const [one, other] = [await tenon.tenant(), await tenon.tenant()];
  expect((await me(one.admin, inTenant(one))).status).toBe(200);
  expect((await me(one.admin, inTenant(other))).status).toBe(403);
  const messageFor = async (oidc) =>
    (await tenon.platform.request('PUT', '/admin/v1/tenants/x', { oidc })).body.error.message;
  expect(await messageFor({ issuer: company.url })).toContain('oidc.audience');
  expect(await messageFor({ audience: 'a' })).toContain('oidc.audience');
  expect(await messageFor({ roles: { a: 'platform' } })).toContain('oidc.roles.a');
  expect(await messageFor({ issuer: company.url, client_id: 'c', client_secret: 'plain' })).toContain(
    '${secret:NAME}',
  );
});

test('only a tenant’s own listed origins may call it, by CORS or by WebSocket', async () => {
  const [{ admin, api }, other] = [await tenon.tenant(), await tenon.tenant()];
  const [ours, theirs, nobodys] = ['https://shop.example', 'https://other.example', 'https://evil.example'];
  const settings = await admin.patch('/v1/settings', { allowed_origins: ['HTTPS://Shop.example:443/'] });
  expect(settings.allowed_origins).toEqual([ours]);
  for (const origin of ['*', 'https://*.example', 'shop.example', `${ours}/app`, 'null'])
    expect((await admin.request('PATCH', '/v1/settings', { allowed_origins: [origin] })).status, origin).toBe(
      400,
    );
  await other.admin.patch('/v1/settings', { allowed_origins: [theirs] });
  const ann = new Api(tenon.url, (await api.post('/v1/tokens', { user: 'ann', agents: ['default'] })).token);

  const ask = async (who, method, origin) => {
    const { status, headers } = await who.request(method, '/v1/sessions', undefined, { origin });
    return [status, headers.get('access-control-allow-origin')];
  };
  await expect.poll(() => ask(ann, 'OPTIONS', ours)).toEqual([204, ours]);
  expect(await ask(ann, 'GET', ours)).toEqual([200, ours]);
  expect(await ask(new Api(tenon.url, 'expired'), 'GET', ours)).toEqual([401, ours]);
  expect(await ask(ann, 'OPTIONS', nobodys)).toEqual([403, null]);
  expect(await ask(ann, 'POST', nobodys)).toEqual([403, null]);
  expect((await ask(ann, 'POST', theirs))[0]).toBe(403);
  expect(await ask(admin, 'GET', tenon.url)).toEqual([200, null]);

  const connect = async (origin) => {
    const socket = new WebSocket(`${tenon.url.replace('http', 'ws')}/v1/ws`, { origin });
    const closed = once(socket, 'close').then(([code]) => code);
    await once(socket, 'open');
    socket.send(JSON.stringify({ type: 'auth', key: ann.key }));
    return { closed, first: JSON.parse((await once(socket, 'message'))[0]).type };
  };
  for (const origin of [theirs, nobodys, 'null']) expect(await (await connect(origin)).closed).toBe(4403);
  const open = await connect(ours);
  expect(open.first).toBe('result');
  await admin.patch('/v1/settings', { allowed_origins: null });
  expect(await open.closed).toBe(4403);
});
