import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pause, version } from '@tenon/runtime';
import { Api, type Json, testPort } from '@tenon/testing';
import { rolldown } from 'rolldown';
import { type Chart, chartFolder, helm } from '../helm.ts';
import { apply, get, kubectl } from './kubectl.ts';

export const control = 'tenon-test';
export const outside = 'tenon-test-outside';
export const managed = 'tenon-test-managed';
export const namespaceOf = { acme: 'tenon-test-acme', globex: 'tenon-test-globex' } as const;
export const namespaces: string[] = [control, outside, managed, ...Object.values(namespaceOf)];
export type TenantName = keyof typeof namespaceOf;

/** Where pods reach the stand-ins for a provider and a trace collector. */
export const outsideUrl = `http://outside.${outside}.svc:8080`;

const { TEST_CLUSTER, TEST_REGISTRY: registry = 'localhost', TEST_TAG: tag = version } = process.env;

/** The only values that a first install is given. */
export const images = {
  image: { registry, tag },
  ...(TEST_CLUSTER && {
    postgres: { image: 'localhost/pgvector:local' },
    valkey: { image: 'localhost/valkey:local' },
    nats: { image: 'localhost/nats:local' },
  }),
};

const tracing = {
  OTEL_EXPORTER_OTLP_ENDPOINT: `${outsideUrl}/outside`,
  OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
  OTEL_METRICS_EXPORTER: 'none',
  OTEL_LOGS_EXPORTER: 'none',
  OTEL_TRACES_SAMPLER: 'parentbased_always_off',
  OTEL_BSP_SCHEDULE_DELAY: 500,
};

function release(name: string, chart: Chart, values: object): Promise<string> {
  const flags = [`--namespace=${control}`, '--values=-', '--wait', '--timeout=10m'];
  return helm(['upgrade', '--install', name, chartFolder(chart), ...flags], values);
}

export function installPlatform(values: object = {}): Promise<string> {
  const providerHost = new URL(outsideUrl).host;
  return release('tenon', 'tenon', {
    ...images,
    tenants: {
      default: { egress_allow: [providerHost] },
      'test-acme': {
        namespace: namespaceOf.acme,
        egress_allow: [providerHost, 'kubernetes.default.svc:443'],
      },
      'test-globex': { namespace: namespaceOf.globex, egress_allow: [providerHost] },
    },
    serviceDefaults: { env: tracing },
    // So short that credentials are renewed under the tests' runs.
    joinSeconds: 60,
    ...values,
  });
}

export async function installTenant(name: TenantName, values: object = {}): Promise<string> {
  const { endpoints } = await get('endpointslice kubernetes --namespace=default');
  const toCollector = { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': outside } } };
  return release(name, 'tenon-tenant', {
    tenant: `test-${name}`,
    image: images.image,
    tools: { env: tracing, egress: [{ to: [toCollector], ports: [8080] }] },
    kubeconfig: {
      enabled: name === 'acme',
      apiServers: endpoints.map(({ addresses }: Json) => `${addresses[0]}/32`),
    },
    ...values,
  });
}

/** As a team would: first with no values, and then with its tenants. */
export async function install(): Promise<void> {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await apply(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: control, labels } },
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: outside } },
  );
  await Promise.all([startOutside(), release('tenon', 'tenon', images)]);
  await installPlatform();
  await Promise.all([installTenant('acme'), installTenant('globex')]);
}

export async function uninstall(): Promise<void> {
  await helm(['uninstall', 'acme', 'globex', 'tenon', `--namespace=${control}`, '--ignore-not-found']);
  await kubectl('delete namespace --ignore-not-found', ...namespaces);
}

async function startOutside(): Promise<void> {
  const bundle = await rolldown({ input: join(import.meta.dirname, 'outside.ts'), platform: 'node' });
  const [{ code }] = (await bundle.generate()).output;
  const metadata = { name: 'outside', namespace: outside, labels: { app: 'outside' } };
  const container = {
    name: 'outside',
    image: `${registry}/tenon:${tag}`,
    command: ['node', '--input-type=module', '--eval', code, control],
    readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 2, failureThreshold: 30 },
  };
  await apply(
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata,
      spec: { containers: [container], terminationGracePeriodSeconds: 1 },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: metadata.labels, ports: [{ port: 8080 }] },
    },
  );
  await kubectl(`wait pod/outside --namespace=${outside} --for=condition=Ready --timeout=10m`);
}

/** The gateway, through the pod that stands in for an ingress, and so across rollouts. */
export async function reachGateway(): Promise<{ url: string; close(): void }> {
  if (TEST_CLUSTER) return { url: outsideUrl, close: () => {} };
  const port = await testPort();
  const forward = spawn('kubectl', ['port-forward', `--namespace=${outside}`, 'pod/outside', `${port}:8080`]);
  await once(forward.stdout.resume(), 'data');
  return { url: `http://127.0.0.1:${port}`, close: () => forward.kill() };
}

/** Like the SDKs, it tries again when the gateway is away. A POST that starts work needs an Idempotency-Key. */
export class PatientApi extends Api {
  override async send(...request: Parameters<Api['send']>): Promise<Response> {
    for (const deadline = Date.now() + 180_000; ; await pause(250)) {
      const response = await super.send(...request).catch((error: unknown) => {
        if (Date.now() > deadline) throw error;
      });
      if (response && (![502, 503].includes(response.status) || Date.now() > deadline)) return response;
      await response?.body?.cancel();
    }
  }
}

export async function platformApi(url: string): Promise<Api> {
  const { data } = await get(`secret tenon-keys --namespace=${control}`);
  return new PatientApi(url, atob(data.TENON_ADMIN_KEY));
}
