import { join } from 'node:path';
import { createAccount, createOperator, encodeAccount, encodeOperator } from '@nats-io/jwt';
import { randomToken } from '@tenon/runtime';
import { chartFolder, helm } from '../helm.ts';
import { control, images, managed, outside, outsideUrl } from './installation.ts';
import { apply, get, inPod, kubectl } from './kubectl.ts';

const host = `servers.${managed}.svc`;

/** A second installation from the production values, on servers that the chart did not make and that speak TLS. */
export async function installOnManagedServers(adminKey: string): Promise<void> {
  await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: managed } });
  const { certificate, variables } = await startServers();
  await apply(
    secret('tenon-keys', { TENON_MASTER_KEY: randomToken(), TENON_ADMIN_KEY: adminKey }),
    secret('tenon-managed', variables),
  );
  const files = [`--values=${join(chartFolder('tenon'), 'values-production.yaml')}`, '--values=-'];
  await helm(
    ['install', 'tenon', chartFolder('tenon'), `--namespace=${managed}`, ...files, '--wait', '--timeout=10m'],
    {
      image: images.image,
      ca: { bundle: certificate },
      tenants: { team: { egress_allow: [new URL(outsideUrl).host] } },
      pool: { enabled: true, tenants: ['team'], egress: [{ to: [{ podSelector: {} }], ports: [4222] }] },
      // What a small cluster without the Prometheus operator can hold.
      serviceDefaults: { replicas: 1, resources: { requests: { cpu: '50m' } } },
      services: { memory: { autoscaling: { enabled: true, minReplicas: 1, maxReplicas: 1 } } },
      serviceMonitor: { enabled: false },
      prometheusRule: { enabled: false },
    },
  );
}

export async function removeManaged(): Promise<void> {
  await helm(['uninstall', 'tenon', `--namespace=${managed}`, '--ignore-not-found']);
  await kubectl(`delete namespace ${managed} --ignore-not-found --wait=false`);
}

function secret(name: string, stringData: object): object {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: managed }, stringData };
}

/** Like a provider's, the account gives out only a signing key. */
async function natsAccount(): Promise<{ config: string; seed: string }> {
  const [operator, account, signer] = [createOperator(), createAccount(), createAccount()];
  const claims = {
    signing_keys: [signer.getPublicKey()],
    limits: { subs: -1, data: -1, payload: -1, conn: -1 },
  };
  const jwt = await encodeAccount('tenon', account, claims, { signer: operator });
  return {
    seed: `${account.getPublicKey()}:${Buffer.from(signer.getSeed()).toString()}`,
    config: `operator: "${await encodeOperator('provider', operator)}"
      resolver: MEMORY
      resolver_preload: { ${account.getPublicKey()}: "${jwt}" }`,
  };
}

async function startServers(): Promise<{ certificate: string; variables: object }> {
  const request = `req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=servers -addext subjectAltName=DNS:${host}`;
  const pem = String(await inPod(outside, 'outside', ['openssl', ...request.split(' ')]));
  const [nats, password, tls] = [await natsAccount(), randomToken(), '/etc/servers/tls.pem'];
  const roles = `create role owner login password '${password}';
    create role service login password '${password}';
    alter database postgres owner to owner;
    create extension vector;`;
  const commands = {
    postgres: `postgres -c ssl=on -c ssl_cert_file=${tls} -c ssl_key_file=${tls}`,
    valkey: `valkey-server --port 0 --tls-port 6379 --tls-auth-clients no --tls-cert-file ${tls} --tls-key-file ${tls} --requirepass ${password}`,
    nats: `--config /etc/servers/nats.conf --tls --tlscert ${tls} --tlskey ${tls}`,
  };
  const containers = Object.entries(commands).map(async ([name, command]) => ({
    name,
    image: (await get(`pod tenon-${name}-0 --namespace=${control}`)).spec.containers[0].image,
    args: command.split(' '),
    env: [{ name: 'POSTGRES_PASSWORD', value: password }],
    volumeMounts: ['/etc/servers', '/docker-entrypoint-initdb.d'].map((mountPath) => ({
      name: 'files',
      mountPath,
    })),
  }));
  const metadata = { name: 'servers', namespace: managed, labels: { app: 'servers' } };
  const spec = {
    containers: await Promise.all(containers),
    securityContext: { runAsUser: 999, runAsGroup: 999, fsGroup: 999 },
    volumes: [{ name: 'files', secret: { secretName: 'servers', defaultMode: 0o440 } }],
  };
  await apply(
    secret('servers', { 'tls.pem': pem, 'nats.conf': nats.config, 'roles.sql': roles }),
    { apiVersion: 'v1', kind: 'Pod', metadata, spec },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: {
        selector: metadata.labels,
        ports: [5432, 6379, 4222].map((port) => ({ name: `p${port}`, port })),
      },
    },
  );
  return {
    certificate: pem.slice(pem.indexOf('-----BEGIN CERTIFICATE')),
    variables: {
      TENON_DATABASE_URL: `postgres://service:${password}@${host}/postgres?sslmode=verify-full`,
      TENON_DATABASE_OWNER_URL: `postgres://owner:${password}@${host}/postgres?sslmode=verify-full`,
      TENON_REDIS_URL: `rediss://:${password}@${host}:6379`,
      TENON_NATS_URL: `tls://${host}:4222`,
      TENON_NATS_ACCOUNT_SEED: nats.seed,
    },
  };
}
