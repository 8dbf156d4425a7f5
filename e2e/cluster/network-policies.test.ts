import { describe, expect, test } from 'vitest';
import { podsOf, render } from './helm.ts';
import { Network } from './network.ts';

// Nothing here opens a connection: the addresses are only compared with the rendered policies.

const inNamespace = (name) => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
});
const tenants = [
  ...(await render('tenon-tenant', 'acme', {
    tenant: 'acme',
    tools: { publicPorts: [443], egress: [{ to: [{ ipBlock: { cidr: '10.2.0.0/16' } }], ports: [8443] }] },
    kubeconfig: { enabled: true, apiServers: ['10.0.0.1/32'] },
  })),
  ...(await render('tenon-tenant', 'globex', { tenant: 'globex' })),
];

async function networkWith(values) {
  const objects = [...(await render('tenon', 'tenon', values)), ...tenants];
  const ends = {
    dns: { namespace: 'kube-system', labels: {} },
    prometheus: { namespace: 'monitoring', labels: {} },
    ingress: { namespace: 'ingress', labels: {} },
    'a stranger with a tool pod’s labels': { namespace: 'other', labels: { 'tenon/plane': 'tools' } },
    'a stray pod of acme': { namespace: 'tenon-acme', labels: {} },
    'a public host': '203.0.113.7',
    'a public IPv6 host': '2001:db8::7',
    'a private host': '10.9.0.7',
    'a link-local host': '169.254.0.7',
    'acme’s listed host': '10.2.0.7',
    'the API server': '10.0.0.1',
  };
  for (const { metadata } of podsOf(objects)) {
    const owner =
      metadata.labels['tenon/plane'] === 'tools' ? (metadata.namespace.split('-')[1] ?? 'pool') : '';
    ends[`${owner} ${metadata.labels['app.kubernetes.io/component']}`.trim()] = metadata;
  }
  const network = new Network(objects);
  const end = (name) => ends[name] ?? expect.unreachable(`There is no ${name}.`);
  return { ends, allows: (from, to, port, protocol?) => network.allows(end(from), end(to), port, protocol) };
}

describe('with the default values', async () => {
  const { ends, allows } = await networkWith({});

  test.each([
    ['ingress', 'gateway', 7700, true],
    ['ingress', 'gateway', 7701, false],
    ['ingress', 'gateway', 9464, false],
    ['ingress', 'postgres', 5432, false],
    ['ingress', 'acme tool-executor', 9464, false],
    ['a stranger with a tool pod’s labels', 'nats', 4222, false],
    ['a stranger with a tool pod’s labels', 'gateway', 7701, false],
    ['prometheus', 'session', 9464, true],
    ['prometheus', 'pool tool-executor', 9464, true],
    ['prometheus', 'acme mcp-proxy', 9464, true],
    ['prometheus', 'nats', 8222, false],
    ['session', 'postgres', 5432, true],
    ['scheduler', 'valkey', 6379, true],
    ['memory', 'nats', 4222, true],
    ['model-router', 'a public host', 443, true],
    ['gateway', 'the API server', 6443, true],
    ['session', 'acme tool-executor', 9464, false],
    ['migrate', 'postgres', 5432, true],
    ['migrate', 'nats', 4222, false],
    ['keys', 'the API server', 6443, true],
    ['tenants', 'gateway', 7700, true],
    ['tenants', 'postgres', 5432, false],
    ['postgres', 'a public host', 443, false],
    ['nats', 'postgres', 5432, false],
    ['a stray pod of acme', 'nats', 4222, false],
    ['a stray pod of acme', 'a public host', 443, false],
    ['prometheus', 'a stray pod of acme', 9464, false],
  ])('%s to %s on port %i: %s', (from, to, port, allowed) => {
    expect(allows(from, to, port)).toBe(allowed);
  });

  const ports = [53, 80, 443, 4222, 5432, 6379, 6443, 7700, 7701, 8222, 8443, 9464, 15_128];
  const always = ['dns:53', 'gateway:7701', 'nats:4222'];
  const publicly = (port) => [`a public host:${port}`, `a public IPv6 host:${port}`];

  describe.each([
    ['globex', always],
    [
      'acme',
      [...always, ...publicly(443), 'acme’s listed host:8443', 'the API server:443', 'the API server:6443'],
    ],
    ['pool', [...always, ...publicly(80), ...publicly(443)]],
  ])('%s', (owner, expected) => {
    test.each(['tool-executor', 'mcp-proxy', 'sandbox-probe'])(
      '%s reaches what is listed, and no more',
      (component) => {
        const from = `${owner} ${component}`;
        const reached = (protocol) =>
          Object.keys(ends).flatMap((to) =>
            ports.flatMap((port) => (allows(from, to, port, protocol) ? `${to}:${port}` : [])),
          );
        expect(reached('TCP').toSorted()).toEqual(expected.toSorted());
        expect(reached('UDP')).toEqual(['dns:53']);
      },
    );
  });
});

describe('with clients and egress narrowed', async () => {
  const egress = [{ to: [{ ipBlock: { cidr: '10.0.0.1/32' } }] }];
  const { allows } = await networkWith({ networkPolicy: { clients: [inNamespace('ingress')], egress } });

  test.each([
    ['ingress', 'gateway', 7700, true],
    ['prometheus', 'gateway', 7700, false],
    ['tenants', 'gateway', 7700, true],
    ['readiness', 'gateway', 7700, true],
    ['session', 'dns', 53, true],
    ['session', 'postgres', 5432, true],
    ['gateway', 'the API server', 6443, true],
    ['model-router', 'a public host', 443, false],
  ])('%s to %s on port %i: %s', (from, to, port, allowed) => {
    expect(allows(from, to, port)).toBe(allowed);
  });
});
