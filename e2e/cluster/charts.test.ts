import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { version } from '@tenon/runtime';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { chartFolder, helm, podsOf, render } from './helm.ts';

const production = `--values=${join(chartFolder('tenon'), 'values-production.yaml')}`;
const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
const componentOf = (pod) => pod.metadata.labels['app.kubernetes.io/component'];
const podOf = (objects, component) => podsOf(objects).find((pod) => componentOf(pod) === component).spec;
const variablesOf = (pod) =>
  Object.fromEntries(pod.containers[0].env.map(({ name, value }) => [name, value]));

/** The components whose pods name a text. */
const naming = (objects, text) =>
  podsOf(objects)
    .filter((pod) => JSON.stringify(pod).includes(text))
    .map((pod): string => componentOf(pod))
    .toSorted();

test.each(['tenon', 'tenon-tenant'])(
  '%s passes helm lint, and has the version of the package',
  async (chart) => {
    const values = chart === 'tenon' ? {} : { tenant: 'acme' };
    expect(await helm(['lint', chartFolder(chart), '--strict', '--values=-'], values)).toContain(
      '0 chart(s) failed',
    );
    const manifest = parse(readFileSync(join(chartFolder(chart), 'Chart.yaml'), 'utf8'));
    expect(manifest).toMatchObject({ version, appVersion: version });
  },
);

test('two renders are identical, and hold no Secret', async () => {
  const [first, second] = [await render('tenon', 'tenon'), await render('tenon', 'tenon')];
  expect(first).toEqual(second);
  expect(ofKind(first, 'Secret')).toEqual([]);
});

test('the gateway believes only the proxies that are listed', async () => {
  const proxies = async (values) =>
    variablesOf(podOf(await render('tenon', 'tenon', values), 'gateway')).TENON_TRUSTED_PROXIES;
  expect(await proxies({})).toBeUndefined();
  expect(await proxies({ trustedProxies: ['10.1.0.0/16', '::1'] })).toBe('10.1.0.0/16,::1');
});

test('an upgrade makes a new migration Job, and leaves the bundled servers running', async () => {
  const before = await render('tenon', 'tenon');
  const after = await render('tenon', 'tenon', { image: { tag: 'next' }, podAnnotations: { a: 'b' } });
  const migration = (objects) => ofKind(objects, 'Job').find(({ metadata }) => /migrate/.test(metadata.name));
  const servers = (objects) =>
    podsOf(objects).filter(({ metadata }) => metadata.labels['tenon/plane'] === 'server');
  expect(migration(after).metadata.name).not.toBe(migration(before).metadata.name);
  expect(servers(after)).toHaveLength(3);
  expect(servers(after)).toEqual(servers(before));
});

test.each([[[]], [[production, '--set=pool.enabled=true']]])(
  'each key goes only where it is needed %j',
  async (flags) => {
    const objects = await render('tenon', 'tenon', { tenants: { acme: {} } }, ...flags);
    const control = ['gateway', 'memory', 'model-router', 'scheduler', 'session'];
    expect(naming(objects, 'TENON_DATABASE_OWNER_URL')).toEqual(['migrate']);
    expect(naming(objects, 'TENON_ADMIN_KEY')).toEqual(['gateway', 'tenants']);
    expect(naming(objects, 'TENON_MASTER_KEY')).toEqual(control);
    expect(naming(objects, 'TENON_NATS_ACCOUNT_SEED')).toEqual(control);
    expect(JSON.stringify(podOf(objects, 'tool-executor'))).not.toContain('secretKeyRef');
  },
);

test('the production values bundle no server, make no key, and set the route up for streams', async () => {
  const httpRoute = { enabled: true, host: 'agents.example.com', parentRefs: [{ name: 'public' }] };
  const objects = await render('tenon', 'tenon', { httpRoute }, production);
  expect(ofKind(objects, 'StatefulSet')).toEqual([]);
  expect(ofKind(objects, 'Job').map(({ metadata }) => metadata.name)).toEqual([
    expect.stringContaining('migrate'),
  ]);
  expect(ofKind(objects, 'Ingress')[0].metadata.annotations).toMatchObject({
    'nginx.ingress.kubernetes.io/proxy-buffering': 'off',
  });
  expect(ofKind(objects, 'HTTPRoute')[0].spec.rules[0].timeouts).toEqual({ request: '0s' });
  expect(variablesOf(podOf(objects, 'gateway'))).toMatchObject({
    TENON_PUBLIC_URL: 'https://tenon.example.com',
    TENON_POOL_TENANTS: '-',
  });

  const file = (name) => readFileSync(join(chartFolder('tenon'), 'files', name), 'utf8');
  expect(ofKind(objects, 'PrometheusRule')[0].spec).toEqual(parse(file('alerts.yaml')));
  expect(JSON.parse(ofKind(objects, 'ConfigMap')[0].data['tenon.json'])).toEqual(
    JSON.parse(file('dashboard.json')),
  );
});

test('a service’s own values go over the defaults, and an autoscaler owns its replicas', async () => {
  const objects = await render('tenon', 'tenon', {
    serviceDefaults: { replicas: 3, env: { TENON_WORKER_RUNS: 2_000_000, TENON_LOG_LEVEL: 'warn' } },
    services: {
      session: { autoscaling: { enabled: true }, env: { TENON_LOG_LEVEL: 'debug' } },
      memory: { replicas: 0 },
    },
  });
  const replicas = ofKind(objects, 'Deployment').map(({ metadata, spec }) => [metadata.name, spec.replicas]);
  expect(Object.fromEntries(replicas)).toMatchObject({
    'tenon-gateway': 3,
    'tenon-memory': 0,
    'tenon-session': undefined,
  });
  expect(ofKind(objects, 'HorizontalPodAutoscaler').map(({ metadata }) => metadata.name)).toEqual([
    'tenon-session',
  ]);
  expect(ofKind(objects, 'PodDisruptionBudget')).toHaveLength(5);
  expect(variablesOf(podOf(objects, 'session'))).toMatchObject({
    TENON_WORKER_RUNS: '2000000',
    TENON_LOG_LEVEL: 'debug',
  });
});

test('a tenant’s values reach its pods, and all that it makes is in its namespace', async () => {
  const objects = await render('tenon-tenant', 'team', {
    tenant: 'ops_team.eu',
    image: { pullSecrets: ['pull'] },
    tools: { image: 'registry.example.com/ops:1', runtimeClassName: 'kata', nodeSelector: { pool: 'tools' } },
    proxy: { https: 'http://proxy.example.com:3128' },
    ca: { bundle: 'PEM\n' },
  });
  const namespaces = objects.map(({ kind, metadata }) =>
    kind === 'Namespace' ? metadata.name : metadata.namespace,
  );
  expect(new Set(namespaces)).toEqual(new Set(['tenon-ops-team-eu']));
  expect(ofKind(objects, 'Secret')).toEqual([]);
  expect(podsOf(objects)).toHaveLength(3);
  for (const { spec } of podsOf(objects)) {
    expect(spec).toMatchObject({
      runtimeClassName: 'kata',
      nodeSelector: { pool: 'tools' },
      imagePullSecrets: [{ name: 'pull' }],
      containers: [{ image: 'registry.example.com/ops:1' }],
    });
    expect(variablesOf(spec)).toMatchObject({
      TENON_TENANT: 'ops_team.eu',
      HTTPS_PROXY: 'http://proxy.example.com:3128',
      NODE_EXTRA_CA_CERTS: '/etc/tenon/ca/ca.crt',
    });
  }
});

test.each([
  ['tenon', { replicas: 2 }, 'replicas'],
  ['tenon', { tenants: { Acme: {} } }, 'Acme'],
  ['tenon', { ingress: { enabled: true } }, 'ingress.host'],
  ['tenon', { httpRoute: { enabled: true, host: 'a.example.com' } }, 'httpRoute.parentRefs'],
  ['tenon-tenant', {}, '--set tenant=CODE'],
  ['tenon-tenant', { tenant: 'acme.' }, 'Set namespace.name'],
  ['tenon-tenant', { tenant: 'acme', namespace: { name: 'tenon' } }, 'the control plane'],
  ['tenon-tenant', { tenant: 'acme', tools: { publicPorts: [15_128] } }, 'sandbox proxy'],
  ['tenon-tenant', { tenant: 'acme', tools: { egress: [{ to: [{ podSelector: {} }] }] } }, 'ports'],
  ['tenon-tenant', { tenant: 'acme', kubeconfig: { enabled: true } }, 'kubeconfig.apiServers'],
])('%s refuses %j', async (chart, values, cause) => {
  await expect(render(chart, 'x', values)).rejects.toThrow(cause);
});
