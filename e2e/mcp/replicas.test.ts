import { join } from 'node:path';
import { randomToken } from '@tenon/runtime';
import { gate, Launched, useTenon } from '@tenon/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { AuthorizationServer } from './authorization-server.ts';
import { RemoteServer } from './remote-server.ts';
import { call, processesWith, programs, tenantWith, variables } from './world.ts';

const tenon = useTenon({ split: true, variables });
const stubborn = (marker) => ({ command: 'node', args: [join(programs, 'stubborn.js'), marker] });

async function startPayment(servers = {}) {
  const paid = gate();
  const remote = await RemoteServer.start({ pay: { run: () => paid.then(() => 'paid') } });
  const { api } = await tenantWith(tenon, { bank: { url: remote.url }, ...servers });
  const session = await api.session();
  const run = await api.post(`/v1/sessions/${session}/tool-runs`, { tool: 'mcp__bank__pay' });
  await expect.poll(() => remote.calls).toHaveLength(1);
  return { api, remote, run, paid };
}

describe('crashes', () => {
  test('killing the proxy leaves no child, repeats no call, and the next call works', async () => {
    const marker = randomToken();
    const { api, remote, run, paid } = await startPayment({ s: stubborn(marker) });
    await call(api, 'mcp__s__note');
    expect(processesWith(marker)).toHaveLength(2);

    tenon.kill('mcp-proxy');
    await expect.poll(() => processesWith(marker)).toEqual([]);
    expect(JSON.parse((await call(api, 'mcp__s__whoami')).output).notes).toBe('x');
    paid.open();
    expect((await api.settled(run.id)).error.details).toEqual({ status: 'unknown' });
    expect(remote.calls).toHaveLength(1);
    expect((await call(api, 'mcp__bank__pay')).output).toBe('paid');
  });

  test('when session dies in a call, the next worker gets its true result without sending it again', async () => {
    const { api, remote, run, paid } = await startPayment();
    tenon.kill('session');
    paid.open();
    await expect
      .poll(async () => (await api.request('GET', `/v1/runs/${run.id}`)).body.output, {
        interval: 200,
        timeout: 60_000,
      })
      .toBe('paid');
    expect(remote.calls).toHaveLength(1);
  });
});

describe('OAuth', () => {
  const authorization = '/v1/mcp-servers/mail/authorization';

  async function setUp(oauth = {}) {
    const remote = await RemoteServer.start({
      me: { run: (_input, { headers }) => authority.accountOf(headers.authorization) },
      leak: { run: (_input, { headers }) => headers.authorization },
    });
    const authority = await AuthorizationServer.protect(remote);
    const tenant = await tenantWith(tenon, { mail: { url: remote.url, oauth } });
    const consent = async (user) =>
      authority.consent((await tenant.api.as(user).post(authorization)).authorization_url, `${user}@mail`);
    const signIn = async (user) => (await fetch(await consent(user))).status;
    const me = async (user) => (await call(tenant.api.as(user), 'mcp__mail__me')).output;
    return { ...tenant, remote, authority, consent, signIn, me };
  }

  test('each user acts with their own account, whose tokens are stored sealed and never shown', async () => {
    const { api, admin, id, remote, authority, signIn, me } = await setUp();
    expect((await api.as('ann').get('/v1/mcp-servers/mail/status')).state).toBe('needs_authorization');
    expect([await signIn('ann'), await signIn('bob')]).toEqual([200, 200]);
    expect([await me('ann'), await me('bob')]).toEqual(['ann@mail', 'bob@mail']);
    expect(await me('eve')).toContain(`sign in to it: POST ${authorization}`);
    expect((await call(api.as('ann'), 'mcp__mail__leak')).output).toBe('Bearer [secret]');
    const other = await tenantWith(tenon, { mail: { url: remote.url, oauth: {} } });
    expect((await call(other.api.as('ann'), 'mcp__mail__me')).output).toContain('sign in');

    const rows = await tenon.sql(
      "select encode(decode(sealed_grant, 'base64'), 'escape') as stored from mcp_links where tenant_id = $1 and sealed_grant is not null",
      [id],
    );
    expect(rows.map(({ stored }) => authority.issued.some((token) => stored.includes(token)))).toEqual([
      false,
      false,
    ]);

    await api.as('ann').delete(authorization);
    expect([await me('ann'), await me('bob')]).toEqual([expect.stringContaining('sign in'), 'bob@mail']);
    const moved = await RemoteServer.start({ me: {} });
    await admin.put('/v1/mcp-servers/mail', { url: moved.url, oauth: {} });
    await me('bob');
    expect(new Set(moved.posted.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
  });

  test('a state works once, and at a page of the tenant’s own only for the user who began', async () => {
    const direct = await setUp();
    const back = await direct.consent('ann');
    expect([(await fetch(back)).status, (await fetch(back)).status]).toEqual([200, 400]);
    expect((await fetch(`${tenon.url}/mcp/callback?state=x&code=y`)).status).toBe(400);

    const { api, consent, me } = await setUp({ redirect_uri: 'https://app.example.com/back' });
    const { search, searchParams } = await consent('ann');
    const answer = Object.fromEntries(searchParams);
    expect((await fetch(`${tenon.url}/mcp/callback${search}`)).status).toBe(400);
    expect((await api.as('bob').request('PUT', authorization, answer)).status).toBe(400);
    await api.as('ann').put(authorization, answer);
    expect(await me('ann')).toBe('ann@mail');
  });

  test('a token is refreshed once across replicas, also before it expires, until the grant ends', async () => {
    const { id, authority, remote, signIn, me } = await setUp();
    const replica = await tenon.replica('session');
    onTestFinished(() => replica.stop());
    await signIn('ann');
    await me('ann');

    authority.access.clear();
    const calls = 12;
    const started = "select from runs where tenant_id = $1 and status = 'running'";
    authority.beforeRefresh = () => expect.poll(() => tenon.sql(started, [id])).toHaveLength(calls);
    const answers = await Promise.all(Array.from({ length: calls }, () => me('ann')));
    expect(new Set(answers)).toEqual(new Set(['ann@mail']));
    expect([authority.refreshes, remote.calls.length]).toEqual([1, calls + 1]);

    authority.beforeRefresh = undefined;
    authority.lifetime = 0;
    await signIn('ann');
    authority.lifetime = 3600;
    expect([await me('ann'), authority.refreshes]).toEqual(['ann@mail', 2]);
    authority.access.clear();
    authority.renewals.clear();
    expect([await me('ann'), await me('ann')]).toEqual(Array(2).fill(expect.stringContaining('sign in')));
    expect(authority.refreshes).toBe(3);
  });
});

test('with two proxies, a server stays on one, and an idle process is closed', async () => {
  const second = Launched.tenon(['serve', 'mcp-proxy'], {
    ...variables,
    ...tenon.planeVariables('tenant'),
    TENON_MCP_IDLE_SECONDS: '2',
  });
  onTestFinished(() => second.stop());
  await second.untilPrinted('is serving');
  const remote = await RemoteServer.start({ a: {} });
  const { api } = await tenantWith(tenon, { s: { url: remote.url, per_user: true } });
  let closed = 0;
  remote.intercept = (request) => void (closed += Number(request.method === 'DELETE'));

  const users = Array.from({ length: 20 }, (_, n) => `u${n}`);
  await Promise.all(
    users.flatMap((user) => [call(api.as(user), 'mcp__s__a'), call(api.as(user), 'mcp__s__a')]),
  );
  await expect.poll(() => closed).toBeGreaterThan(0);
  const placed = await tenon.sql(
    "select count(*)::int as links, count(distinct proxy)::int as proxies from mcp_links where owner like 'user:u%'",
  );
  expect(placed).toEqual([{ links: 20, proxies: 2 }]);
  // A connection that was closed as idle may have been opened again.
  expect(remote.count('initialize')).toBeLessThanOrEqual(users.length + closed);
});
