import { createAuthority } from '@tenon/bus';
import { hasCode } from '@tenon/contracts';
import { createInKubernetes, Environment, randomToken, whileUnavailable } from '@tenon/runtime';

interface KeyOptions {
  namespace: string;
  keys?: string;
  servers?: string;
  print?: boolean;
}

interface Secret {
  apiVersion: 'v1';
  kind: 'Secret';
  metadata: { name: string; namespace: string };
  stringData: Record<string, string>;
}

/** Kubernetes refuses to create a Secret twice, so this needs no right to read or change one. */
export async function createKeys({ namespace, keys, servers, print }: KeyOptions): Promise<void> {
  const { accountSeed, serverConfig } = await createAuthority();
  const secret = (name: string | undefined, stringData: Record<string, string>): Secret[] =>
    name ? [{ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace }, stringData }] : [];
  const items = [
    ...secret(keys, { TENON_MASTER_KEY: randomToken(), TENON_ADMIN_KEY: `tn_admin_${randomToken()}` }),
    ...secret(servers, {
      POSTGRES_PASSWORD: randomToken(),
      POSTGRES_OWNER_PASSWORD: randomToken(),
      POSTGRES_SERVICE_PASSWORD: randomToken(),
      VALKEY_PASSWORD: randomToken(),
      TENON_NATS_ACCOUNT_SEED: accountSeed,
      'nats.conf': `${serverConfig}\n`,
    }),
  ];
  if (print) return console.log(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2));

  const environment = new Environment(process.env);
  for (const item of items) {
    try {
      await whileUnavailable({ forMs: 30_000 }, () =>
        createInKubernetes(environment, `/api/v1/namespaces/${namespace}/secrets`, item),
      );
      console.log(`Created the Secret ${item.metadata.name}.`);
    } catch (error) {
      if (!hasCode(error, 'conflict')) throw error;
      console.log(`Kept the Secret ${item.metadata.name}.`);
    }
  }
}
