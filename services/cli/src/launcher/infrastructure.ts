import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { issueCredential } from '@tenon/bus';
import { log, type Variables } from '@tenon/runtime';
import {
  keptKey,
  natsProgram,
  sandboxBin,
  startNats,
  startPostgres,
  startValkey,
  type Supervisor,
} from '@tenon/servers';
import { migrateDatabase } from './migrations.ts';

export type PlaneVariables = Record<'control' | 'tenant', Variables>;

/** All that the tenant plane inherits. It never sees a database, a queue or a key. */
const inheritedByTenantPlane =
  /^(PATH|HOME|LANG|TZ|TMPDIR|XDG_CACHE_HOME|NODE_\w+|SSL_CERT_\w+|OTEL_\w+|(HTTPS?|NO)_PROXY|TENON_(LOG_LEVEL|DRAIN_SECONDS|CACHE|EGRESS_ALLOW|MCP_\w+|SANDBOX\w*))$/i;

/** Starts each server that the environment does not name, migrates, and returns the variables of both planes. */
export async function prepareInfrastructure(
  supervisor: Supervisor,
  given: Variables,
  gateway: string,
): Promise<PlaneVariables> {
  const { home } = supervisor;
  // NATS is the likeliest to be missing, so it is looked for before anything slow.
  if (!given.TENON_NATS_URL) natsProgram();
  const [database, redis, nats] = await Promise.all([
    databaseVariables(supervisor, given),
    given.TENON_REDIS_URL || startValkey(supervisor),
    given.TENON_NATS_URL
      ? { url: given.TENON_NATS_URL, accountSeed: given.TENON_NATS_ACCOUNT_SEED }
      : startNats(supervisor),
  ]);
  if (database.TENON_DATABASE_OWNER_URL) await migrateDatabase(database);
  if (!nats.accountSeed)
    log.warn(
      'TENON_NATS_ACCOUNT_SEED is not set, so NATS does not restrict the tenant plane to its own subjects',
    );

  const ownServers = [
    gateway,
    ...[database.TENON_DATABASE_URL ?? '', redis].map((url) => URL.parse(url)?.host),
  ];
  const shared = {
    TENON_NATS_URL: nats.url,
    TENON_OWN_SERVERS: [given.TENON_OWN_SERVERS, ...ownServers].filter(Boolean).join(),
  };
  const control = {
    ...shared,
    TENON_DATABASE_URL: database.TENON_DATABASE_URL,
    TENON_REDIS_URL: redis,
    TENON_NATS_CREDENTIAL: nats.accountSeed
      ? await issueCredential(nats.accountSeed)
      : given.TENON_NATS_CREDENTIAL,
    TENON_ADMIN_KEY: given.TENON_ADMIN_KEY || keptKey(home, 'admin', 'tn_admin_'),
    TENON_MASTER_KEY: given.TENON_MASTER_KEY || keptKey(home, 'master'),
  };
  const tenant = {
    ...shared,
    TENON_NATS_CREDENTIAL: nats.accountSeed
      ? await issueCredential(nats.accountSeed, 'pool')
      : given.TENON_NATS_CREDENTIAL,
    TENON_VOLUME: join(home, 'volume'),
    TENON_SANDBOX_BIN: given.TENON_SANDBOX_BIN || sandboxBin(),
  };
  // With these, `tenon serve` adds a replica to a running home.
  for (const [name, variables] of Object.entries({ control, tenant })) {
    const lines = Object.entries(variables).map(([variable, value = '']) => `${variable}='${value}'\n`);
    writeFileSync(join(home, 'run', `${name}.env`), lines.join(''), { mode: 0o600 });
  }
  return {
    control: { ...given, ...control, TENON_DATABASE_OWNER_URL: undefined, TENON_PROVIDER_KEY: undefined },
    tenant: {
      ...Object.fromEntries(Object.entries(given).filter(([name]) => inheritedByTenantPlane.test(name))),
      ...tenant,
    },
  };
}

async function databaseVariables(supervisor: Supervisor, given: Variables): Promise<Variables> {
  if (given.TENON_DATABASE_URL) return given;
  const { service, owner } = await startPostgres(supervisor);
  return { TENON_DATABASE_URL: service, TENON_DATABASE_OWNER_URL: owner };
}
