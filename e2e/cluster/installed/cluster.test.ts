import { pause, randomToken } from '@tenon/runtime';
import { providerKey } from '@tenon/testing';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { promtoolProgram } from '../../operations/promtool.ts';
import { helm, output, render } from '../helm.ts';
import {
  control,
  install,
  installPlatform,
  installTenant,
  managed,
  namespaceOf,
  namespaces,
  outside,
  outsideUrl,
  PatientApi,
  platformApi,
  reachGateway,
  uninstall,
} from './installation.ts';
import { apply, describePods, get, inPod, kubectl, program } from './kubectl.ts';
import { installOnManagedServers, removeManaged } from './managed.ts';

let gateway, acme, globex, pooled;

const showPods = async () => console.error(await describePods(namespaces));

async function signIn(platform, code) {
  const { key } = await platform.post(`/admin/v1/tenants/${code}/keys`, { role: 'admin' });
  const api = new PatientApi(platform.url, key);
  // Tenon stores the provider's key encrypted, and the provider refuses any other. So each run decrypts a secret.
  await api.put('/v1/providers/main', {
    protocol: 'openai',
    base_url: `${outsideUrl}/outside/model`,
    api_key: providerKey,
    models: { big: { pricing: { input: 1, output: 1 } } },
  });
  await api.put('/v1/agents/default', { model: 'main:big', permissions: { mode: 'allow' } });
  return Object.assign(api, { id: (await platform.get(`/admin/v1/tenants/${code}`)).id });
}

/** Has the agent's model make one call, and returns the run once it has ended. */
async function agentCalls(api, session, name, input, headers = {}) {
  const body = { input: JSON.stringify([{ name, input }]) };
  let run = await api.post(`/v1/sessions/${session}/runs`, body, {
    'idempotency-key': randomToken(),
    ...headers,
  });
  while (['queued', 'running'].includes(run.status)) run = await api.settled(run.id);
  return run;
}

async function agentRuns(api, command, session?) {
  const run = await agentCalls(api, session ?? (await api.session()), 'exec', {
    command,
    timeout_ms: 120_000,
  });
  expect(run).toMatchObject({ status: 'completed' });
  return run.output.trim();
}

async function joinFrom(namespace, request, pod = 'tool-executor-0') {
  const command = ['node', '--input-type=module', '--eval', program('join.js'), JSON.stringify(request)];
  return JSON.parse(String(await inPod(namespace, pod, command)));
}

const tenonPods = async () =>
  (await get('pods --all-namespaces --selector=tenon/plane')).items.filter(
    ({ metadata, spec }) =>
      namespaces.includes(metadata.namespace) && spec.containers[0].args?.[0] === 'serve',
  );

beforeAll(async () => {
  if (!process.env.TEST_REUSE) await install().catch((error) => showPods().then(() => Promise.reject(error)));
  gateway = await reachGateway();
  const platform = await platformApi(gateway.url);
  [acme, globex, pooled] = await Promise.all(
    ['test-acme', 'test-globex', 'default'].map((code) => signIn(platform, code)),
  );
});
beforeEach(({ onTestFailed }) => onTestFailed(showPods, 60_000));
afterAll(async () => {
  gateway?.close();
  if (!process.env.TEST_KEEP) await removeManaged().then(uninstall);
});

describe('an installation', () => {
  test('passes both charts’ own tests, and serves the console', async () => {
    await Promise.all(
      [['tenon', '--logs'], ['acme']].map((args) =>
        helm(['test', ...args, `--namespace=${control}`, '--timeout=5m']),
      ),
    );
    expect(await kubectl(`logs sandbox-probe --namespace=${namespaceOf.acme}`)).toContain(
      `joins as t.${acme.id}`,
    );
    expect((await acme.request('GET', '/', undefined, { accept: 'text/html' })).body).toContain('<script');
  });

  test('runs each tenant’s command and MCP tool in that tenant’s pods', async () => {
    const holders = (pod, name) =>
      Promise.all(
        Object.values(namespaceOf).map(
          async (namespace) =>
            (await inPod(namespace, pod, ['sh', '-c', `find /volume -name ${name} || true`])).length > 0,
        ),
      );
    for (const api of [acme, globex]) {
      const name = randomToken();
      const args = ['--input-type=module', '--eval', program('notes-server.js')];
      await api.put('/v1/mcp-servers/notes', { command: 'node', args });
      await expect
        .poll(async () => (await api.request('GET', '/v1/mcp-servers/notes/tools')).body.data?.length)
        .toBe(1);

      expect(await agentRuns(api, `touch ${name}; uname -n`)).toBe('tool-executor-0');
      const noted = await agentCalls(api, await api.session(), 'mcp__notes__note', { name });
      expect(noted.output).toContain('noted on mcp-proxy-0');
      for (const pod of ['tool-executor-0', 'mcp-proxy-0'])
        expect(await holders(pod, name)).toEqual([api === acme, api === globex]);
    }
  });

  test('runs a listed tenant’s commands in the pool, with the programs that agents expect', async () => {
    const script = `git init -q . && echo '{"a": 1}' > f && jq .a f && rg -c a f && python -m venv v && v/bin/python -c 'print(1)' && node -p 1`;
    expect(await agentRuns(pooled, `${script} && curl -V > /dev/null && uname -n`)).toBe(
      '1\n1\n1\n1\ntenon-tool-executor-0',
    );
  });

  test('lets an agent list pods through its grant, and nothing more', async () => {
    // The command that the chart's notes print.
    const notes = await helm(['get', 'notes', 'acme', `--namespace=${control}`]);
    const value = String(await output('sh', ['-c', /kubectl get secret .*/.exec(notes)[0]]));
    await acme.put('/v1/secrets/kubeconfig', { value });
    await acme.put('/v1/agents/ops', {
      model: 'main:big',
      permissions: { mode: 'allow' },
      sandbox: { hosts: ['kubernetes.default.svc:443'], files: { '.kube/config': '${secret:kubeconfig}' } },
    });
    const session = await acme.session({ agent: 'ops' });
    expect(await agentRuns(acme, 'kubectl get pods -o name', session)).toContain('pod/tool-executor-0');
    for (const refused of ['get secrets', `get pods -n ${namespaceOf.globex}`, 'create configmap made'])
      expect(await agentRuns(acme, `kubectl ${refused}`, session)).toMatch(/forbidden/i);
  });
});

describe('a tenant’s namespace', () => {
  test('gets a credential for which NATS refuses another tenant’s subjects and the control plane’s', async () => {
    const subscribe = ['>', 'cp.>', 'pool.in.>', `t.${globex.id}.in.>`, `t.${globex.id}.out.>`, 't.*.in.>'];
    const publish = ['cp.in.test', 'cp.topic.test', `t.${globex.id}.in.test`, `t.${globex.id}.out.test`];
    const answer = await joinFrom(namespaceOf.acme, {
      tenant: 'test-acme',
      subscribe: [`t.${acme.id}.in.test`, ...subscribe],
      publish: [`t.${acme.id}.out.test`, ...publish],
    });
    expect(answer).toEqual({ status: 200, refused: [...subscribe, ...publish] });
  });

  test('is the only one whose token joins as the tenant', async () => {
    const statusWith = async (options) => {
      const token = (await kubectl(`create token ${options}`)).trim();
      return (await joinFrom(namespaceOf.acme, { tenant: 'test-acme', token })).status;
    };
    expect((await joinFrom(namespaceOf.globex, { tenant: 'test-acme' })).status).toBe(403);
    expect(await statusWith(`default --namespace=${outside} --audience=tenon`)).toBe(403);
    expect(await statusWith(`reader --namespace=${namespaceOf.acme} --audience=tenon`)).toBe(403);
    expect(await statusWith(`tenon-tools --namespace=${namespaceOf.acme}`)).toBe(401);
  });

  test('holds no secret, and keeps the pod’s token from commands', async () => {
    const path = '/var/run/secrets/tenon/token';
    expect((await get(`secrets --namespace=${namespaceOf.globex}`)).items).toEqual([]);
    expect(String(await inPod(namespaceOf.globex, 'tool-executor-0', ['cat', path]))).toMatch(/^eyJ/);
    expect(await agentRuns(globex, `cat ${path}`)).toMatch(/Permission denied|No such file/);
  });

  test('refuses a privileged pod, and one over its quota', async () => {
    const { spec } = await get(`pod tool-executor-0 --namespace=${namespaceOf.acme}`);
    const { image, securityContext } = spec.containers[0];
    const tryPod = (container) => {
      const containers = [{ name: 'trial', image, securityContext, ...container }];
      const metadata = { name: 'trial', namespace: namespaceOf.acme };
      const pod = {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata,
        spec: { securityContext: spec.securityContext, containers },
      };
      return output('kubectl', ['create', '--dry-run=server', '--filename=-'], JSON.stringify(pod));
    };
    await expect(tryPod({})).resolves.toBeDefined();
    // Some API servers refuse `privileged` before Pod Security sees it.
    await expect(tryPod({ securityContext: { privileged: true } })).rejects.toThrow(
      /PodSecurity|privileged: Forbidden/,
    );
    await expect(tryPod({ securityContext: { ...securityContext, runAsUser: 0 } })).rejects.toThrow(
      'violates PodSecurity "restricted',
    );
    await expect(tryPod({ resources: { limits: { memory: '64Gi' } } })).rejects.toThrow('exceeded quota');
  });
});

describe('an operator', () => {
  test('sees one trace across the gateway, session, the router and the tenant’s executor', async () => {
    const traceId = crypto.randomUUID().replaceAll('-', '');
    const traceparent = `00-${traceId}-${'cd'.repeat(8)}-01`;
    await agentCalls(acme, await acme.session(), 'exec', { command: 'true' }, { traceparent });
    const services = async () =>
      JSON.parse(await acme.get('/outside/spans')).flatMap((span) =>
        span.traceId === traceId ? span.service : [],
      );
    await expect
      .poll(services)
      .toEqual(
        expect.arrayContaining([
          'tenon-gateway',
          'tenon-session',
          'tenon-model-router',
          'tenon-tool-executor',
        ]),
      );
  });

  test('gets rules that promtool accepts, and every metric that they or the dashboard name', async () => {
    const objects = await render('tenon', 'tenon', {
      prometheusRule: { enabled: true },
      dashboard: { enabled: true },
    });
    const rules = JSON.stringify(objects.find(({ kind }) => kind === 'PrometheusRule').spec);
    const dashboard = objects.find(({ data }) => data?.['tenon.json']).data['tenon.json'];
    expect(
      String(await output('sh', ['-c', 'cat | "$0" check rules /dev/stdin', promtoolProgram()], rules)),
    ).toContain('SUCCESS');

    await acme.put(`/v1/schedules/${randomToken()}`, {
      at: new Date(Date.now() + 10_000).toISOString(),
      input: 'tick',
    });
    await agentRuns(acme, 'true');
    const named = new Set((rules + dashboard).match(/tenon_\w+/g));
    const missing = async () => {
      const scrapes = (await tenonPods()).map(({ metadata: { namespace, name } }) =>
        kubectl(`get --raw /api/v1/namespaces/${namespace}/pods/${name}:9464/proxy/metrics`),
      );
      return [...named.difference(new Set((await Promise.all(scrapes)).join('\n').match(/^tenon_\w+/gm)))];
    };
    expect(named.size).toBeGreaterThan(10);
    await expect.poll(missing, { interval: 3000 }).toEqual([]);
  });

  test('upgrades every service under steady runs, and none is lost or repeated', async () => {
    const before = (await tenonPods()).map(({ metadata }) => metadata.uid);
    let upgrading = true;
    const clients = [acme, acme, globex, pooled].map(async (api) => {
      const [session, runs] = [await api.session(), []];
      for (let n = 0; upgrading; n++, await pause(300))
        runs.push(
          await agentCalls(api, session, 'exec', { command: `echo ${n} | tee -a done`, timeout_ms: 120_000 }),
        );
      return { api, session, runs };
    });
    const values = { podAnnotations: { rollout: randomToken() } };
    try {
      await Promise.all([
        installPlatform(values),
        installTenant('acme', values),
        installTenant('globex', values),
      ]);
      const old = async () =>
        (await tenonPods()).filter(({ metadata }) => before.includes(metadata.uid)).length;
      await expect.poll(old, { interval: 2000 }).toBe(0);
    } finally {
      upgrading = false;
    }

    for (const { api, session, runs } of await Promise.all(clients)) {
      const numbers = runs.map((_, n) => `${n}`);
      expect(runs.length).toBeGreaterThan(1);
      expect(runs.map((run) => run.output?.trim() ?? run.error)).toEqual(numbers);
      expect((await api.events(session, 'run.completed')).map(({ run_id }) => run_id)).toEqual(
        runs.map(({ id }) => id),
      );
      expect((await agentRuns(api, 'cat done', session)).split('\n')).toEqual(numbers);
    }
  });

  test('restores a backup into a fresh install, which serves the same sessions', async () => {
    const sessions = await Promise.all(
      [acme, globex].map(async (api) => {
        const session = await api.session();
        await agentRuns(api, 'echo kept > file', session);
        return { api, session, events: await api.events(session) };
      }),
    );
    const inPostgres = (command, input?) => inPod(control, 'tenon-postgres-0', command.split(' '), input);
    const inExecutor = (command, input?) =>
      inPod(namespaceOf.acme, 'tool-executor-0', command.split(' '), input);
    const keys = await get(`secret tenon-keys --namespace=${control}`);
    const database = await inPostgres('pg_dump -U postgres -Fc tenon');
    const volume = await inExecutor('tar -C /volume -c --exclude=tenon-scratch tenon');

    // The other tenant's pods stay up, with a credential that the new NATS does not know.
    await helm(['uninstall', 'tenon', 'acme', `--namespace=${control}`, '--wait', '--timeout=5m']);
    await kubectl(
      `delete --namespace=${control} pvc/data-tenon-postgres-0 secret/tenon-keys secret/tenon-servers`,
    );
    await kubectl(`delete --namespace=${namespaceOf.acme} pvc/volume-tool-executor-0`);

    await apply({ ...keys, metadata: { name: 'tenon-keys', namespace: control } });
    await installPlatform({ maintenance: true });
    await inPostgres('pg_restore -U postgres -d tenon --single-transaction', database);
    await installPlatform();
    await installTenant('acme');
    await inExecutor('tar -C /volume -x', volume);
    await kubectl(`delete --namespace=${namespaceOf.acme} pod/tool-executor-0`);

    for (const { api, session, events } of sessions) {
      expect(await api.events(session)).toEqual(events);
      expect(await agentRuns(api, 'cat file', session)).toBe('kept');
    }
  });

  test('installs the production values on managed servers with TLS, where NATS still confines the tools', async () => {
    const platform = new PatientApi(`${gateway.url}/in-namespace/${managed}`, randomToken());
    await installOnManagedServers(platform.key);
    expect(await agentRuns(await signIn(platform, 'team'), 'uname -n')).toBe('tenon-tool-executor-0');
    expect(await joinFrom(managed, { subscribe: ['pool.in.test', 'cp.>'] }, 'tenon-tool-executor-0')).toEqual(
      {
        status: 200,
        refused: ['cp.>'],
      },
    );
    // Runs do without Valkey, so ask it whether services are among its clients.
    const clients = 'valkey-cli --tls --insecure --no-auth-warning -a "$POSTGRES_PASSWORD" client list';
    expect(
      await kubectl(`exec --namespace=${managed} servers --container=valkey -- sh -c`, clients),
    ).toContain('ioredis');
    await removeManaged();
  });
});
