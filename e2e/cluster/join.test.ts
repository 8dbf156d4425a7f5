import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { isMigrated } from '@tenon/database';
import { sandboxBin } from '@tenon/servers';
import { Api, Launched, startTestNats, testPort, useTenon } from '@tenon/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { shellOf } from '../tools/shell.ts';

const folder = mkdtempSync(join(tmpdir(), 'tenon-join-'));
const file = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
file('token', 'own-token');
file('ca.crt', '');

/** A token here is "audience/namespace:name". Like the real server, this one refuses another audience's. */
const reviewed = [];
const secrets = new Map();
const kubernetes = createServer(async (request, response) => {
  const answer = (status, body) => response.writeHead(status).end(JSON.stringify(body));
  const object = await json(request);
  if (request.headers.authorization !== 'Bearer own-token') return answer(401, {});
  if (request.url === '/api/v1/namespaces/tenon/secrets') {
    if (secrets.has(object.metadata.name)) return answer(409, { reason: 'AlreadyExists' });
    return answer(201, secrets.set(object.metadata.name, object.stringData));
  }
  if (request.url !== '/apis/authentication.k8s.io/v1/tokenreviews') return answer(404, {});
  const [audience, account] = object.spec.token.split('/');
  const user = { username: `system:serviceaccount:${account}` };
  reviewed.push(account);
  if (audience === 'overloaded') return answer(429, {});
  if (audience === 'unaware') return answer(201, { status: { authenticated: true, user } });
  const valid = object.spec.audiences.includes(audience);
  return answer(201, { status: valid ? { authenticated: true, audiences: [audience], user } : { user: {} } });
}).listen(0, '127.0.0.1');
await once(kubernetes, 'listening');

const nats = await startTestNats();
const joinUrl = `http://127.0.0.1:${await testPort()}`;
const inPod = {
  TENON_KUBERNETES_URL: `http://127.0.0.1:${kubernetes.address().port}`,
  TENON_KUBERNETES_ACCOUNT: folder,
};
afterAll(async () => {
  kubernetes.close();
  await nats.stop();
  rmSync(folder, { recursive: true });
});
const tenon = useTenon({
  variables: {
    ...inPod,
    TENON_NATS_URL: nats.url,
    TENON_NATS_ACCOUNT_SEED: nats.accountSeed,
    TENON_JOIN_PORT: new URL(joinUrl).port,
    TENON_JOIN_SECONDS: '12',
    TENON_JOIN_POOL_ACCOUNT: 'tenon:pool',
    TENON_POOL_TENANTS: 'default',
  },
});

const askToJoin = (token, body) => new Api(joinUrl, token).request('POST', '/internal/join', body);

async function cluster(args, variables) {
  const command = Launched.tenon(['cluster', ...args], variables);
  return { code: await command.exited, printed: command.stdout + command.stderr };
}

describe.concurrent('joining', () => {
  test('admits a tenant’s own service account and the pool’s, and nothing else', async () => {
    const { id, code } = await tenon.tenant({ tenant: { namespace: 'acme' } });
    const own = 'tenon/acme:tenon-tools';
    expect((await askToJoin(own, { tenant: code })).body).toMatchObject({
      plane: `t.${id}`,
      nats_url: nats.url,
    });
    expect((await askToJoin('tenon/tenon:pool', {})).body.plane).toBe('pool');

    for (const [token, body, status] of [
      ['tenon/globex:tenon-tools', { tenant: code }, 403],
      ['tenon/acme:reader', { tenant: code }, 403],
      ['tenon/tenon:pool', { tenant: code }, 403],
      [own, {}, 403],
      [own, { tenant: 'nobody' }, 403],
      ['tenon/undefined:tenon-tools', { tenant: 'default' }, 403],
      ['api-server/acme:tenon-tools', { tenant: code }, 401],
      ['unaware/acme:tenon-tools', { tenant: code }, 401],
      ['', { tenant: code }, 401],
      ['overloaded/acme:tenon-tools', { tenant: code }, 503],
      [own, { tenant: 7 }, 400],
      [own, 'not json', 400],
    ])
      expect((await askToJoin(token, body)).status, JSON.stringify([token, body])).toBe(status);
    expect((await new Api(tenon.url, own).request('POST', '/internal/join', { tenant: code })).status).toBe(
      404,
    );
  });

  test('an executor waits until it is registered, and a command outlasts its credential', async ({
    expect,
  }) => {
    const { api, code } = await tenon.tenant();
    const shell = await shellOf(api);
    expect((await shell.exec('true')).output).toContain('nowhere to run tools');

    const executor = Launched.tenon(['serve', 'tool-executor'], {
      TENON_JOIN_URL: joinUrl,
      TENON_JOIN_TOKEN_FILE: file('late', 'tenon/late:tenon-tools'),
      TENON_TENANT: code,
      TENON_VOLUME: join(folder, 'volume'),
      TENON_SANDBOX_BIN: sandboxBin(),
    });
    try {
      await executor.untilPrinted('This token is of late:tenon-tools');
      await tenon.platform.put(`/admin/v1/tenants/${code}`, { namespace: 'late' });
      await executor.untilPrinted('is serving');
      const joins = () => reviewed.filter((account) => account === 'late:tenon-tools').length;
      const before = joins();

      const run = await shell.start('for n in $(seq 140); do echo $n; sleep 0.1; done');
      await expect.poll(() => run.ended, { timeout: 150_000 }).toBe(true);
      const streamed = run.ofType('tool.output').map(({ data }) => data.text);
      expect(streamed.join('').trim().split('\n')).toEqual(Array.from({ length: 140 }, (_, n) => `${n + 1}`));
      expect(run.ofType('tool.completed')[0].data.status).toBe('ok');
      expect(joins()).toBeGreaterThan(before + 1);
    } finally {
      await executor.stop();
    }
  }, 180_000);

  test('an executor names the status of a proxy’s error page', async ({ expect, onTestFinished }) => {
    const proxy = createServer((_, response) => response.writeHead(502).end('<html>')).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    const executor = Launched.tenon(['serve', 'tool-executor'], {
      TENON_JOIN_URL: `http://127.0.0.1:${proxy.address().port}`,
      TENON_JOIN_TOKEN_FILE: file('proxied', 'any'),
    });
    onTestFinished(() => executor.stop().then(() => void proxy.close()));
    await executor.untilPrinted('waiting to join');
    expect(executor.stdout + executor.stderr).toContain('answered 502');
  });

  test('two tenants cannot have one namespace', async () => {
    const { code } = await tenon.tenant({ tenant: { namespace: 'taken' } });
    const { status, body } = await tenon.platform.request('PUT', '/admin/v1/tenants/second', {
      namespace: 'taken',
    });
    expect([status, body.error.message]).toEqual([409, expect.stringContaining(code)]);
  });
});

describe.concurrent('the charts’ Jobs', () => {
  test('make keys once', async () => {
    const args = ['keys', '--namespace=tenon', '--keys=keys'];
    await cluster(args, inPod);
    const first = secrets.get('keys');
    expect(await cluster([...args, '--servers=servers'], inPod)).toEqual({
      code: 0,
      printed: 'Kept the Secret keys.\nCreated the Secret servers.\n',
    });
    expect(secrets.get('keys')).toBe(first);
    expect(first.TENON_MASTER_KEY.length).toBeGreaterThanOrEqual(32);
  });

  test('register what changed, lift no suspension, and refuse a wrong field before any change', async () => {
    const register = (tenants) =>
      cluster(['register', file('tenants.json', JSON.stringify(tenants))], {
        TENON_URL: tenon.url,
        TENON_ADMIN_KEY: tenon.platform.key,
      });
    await tenon.platform.put('/admin/v1/tenants/same', { limits: { concurrent_runs: 2 } });
    await tenon.platform.put('/admin/v1/tenants/held', {
      status: 'suspended',
      egress_allow: ['db.internal'],
    });

    const { printed } = await register({
      same: { limits: { concurrent_runs: 2 } },
      held: { name: 'Held' },
      new: {},
    });
    expect(printed).toBe('same: unchanged\nheld: updated\nnew: created\n');
    expect(await tenon.platform.get('/admin/v1/tenants/held')).toMatchObject({
      status: 'suspended',
      egress_allow: [],
    });

    const refused = await register({ early: {}, wrong: { limits: { concurrent_runs: 0 } } });
    expect(refused.printed).toContain('wrong.limits.concurrent_runs');
    expect(refused.code).not.toBe(0);
    expect((await tenon.platform.request('GET', '/admin/v1/tenants/early')).status).toBe(404);
  });

  test('let a service start after its own release’s migration, or a later one', async () => {
    const [{ versions }] = await tenon.sql(
      `select obj_description('_prisma_migrations'::regclass) as versions`,
    );
    const after = async (applied) => {
      await tenon.sql(`comment on table _prisma_migrations is '${applied}'`);
      return isMigrated(tenon.postgres.service);
    };
    expect([await after('earlier'), await after(`later ${versions}`), await after(versions)]).toEqual([
      false,
      true,
      true,
    ]);
  });
});
