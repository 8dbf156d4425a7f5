import { getPlatformHealth, type HealthCheck, messageOf, TenonError } from '@tenon/contracts';
import { call } from '../client/connect.ts';
import { type Finding, fixFor, ok, problem, skipped } from './finding.ts';

const whereToLook = (variable: string): string =>
  `Check ${variable} and that server. Under \`tenon up\`, its log is in $TENON_HOME/logs.`;

const serverFixes: [RegExp, string][] = [
  [/postgres/i, whereToLook('TENON_DATABASE_URL')],
  [/valkey|redis/i, whereToLook('TENON_REDIS_URL')],
  [/nats/i, whereToLook('TENON_NATS_URL')],
];

function judge(subject: string, checks: HealthCheck[], fix: (name: string) => string): Finding[] {
  const down = checks.filter(({ status }) => status === 'down');
  if (down.length === 0) return [ok(subject, checks.map(({ name }) => name).join(', '))];
  return down.map(({ name, error }) =>
    problem(`${subject}, ${name}`, error ?? 'It does not answer.', fix(name)),
  );
}

export async function checkServers(): Promise<Finding[]> {
  const restart = (name: string): string => `Read its log, and start it again: \`tenon serve ${name}\`.`;
  try {
    const { servers, services, planes } = await call(getPlatformHealth);
    return [
      ...judge('servers', servers, (name) => fixFor(name, serverFixes, 'Read its log.')),
      ...judge('services', services, restart),
      ...planes.flatMap(({ tenant, namespace, services: checks }) =>
        tenant
          ? judge(
              `plane of ${tenant}`,
              checks,
              () => `Install the chart tenon-tenant there, or see \`kubectl -n ${namespace} get pods\`.`,
            )
          : judge('shared pool', checks, restart),
      ),
    ];
  } catch (error) {
    if (error instanceof TenonError && ['unauthenticated', 'forbidden'].includes(error.code))
      return [skipped('servers', 'Only the platform admin may see each server and service.')];
    return [problem('servers', messageOf(error), 'Read the gateway’s log.')];
  }
}
