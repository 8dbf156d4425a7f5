import { readFile } from 'node:fs/promises';
import { type Admission, type Failure, joinPath, messageOf, TenantCode } from '@tenon/contracts';
import { type Environment, log, pause, repeat, type Variables } from '@tenon/runtime';
import { z } from 'zod';
import { parseCredential } from './credentials.ts';
import { Wire } from './wire.ts';

const JoinVariables = z.object({
  TENON_JOIN_URL: z.url({ protocol: /^https?$/ }),
  TENON_JOIN_TOKEN_FILE: z.string().default('/var/run/secrets/tenon/token'),
  /** Unset in the shared pool. */
  TENON_TENANT: TenantCode.optional(),
});
type JoinVariables = z.infer<typeof JoinVariables>;

const retryMs = 2000;

export interface Membership {
  /** With these, a service in this process shares the connection that is kept renewed. */
  variables: Variables;
  /** Resolves if the tenant's code has come to mean another tenant, whom this process must not serve. */
  replaced: Promise<void>;
  leave(this: void): Promise<void>;
}

/** Gets a tool pod its plane and a NATS credential from the gateway, waiting for as long as it is refused. */
export async function joinPlane(environment: Environment, signal?: AbortSignal): Promise<Membership> {
  const settings = environment.read(JoinVariables);
  const first = await untilAdmitted(settings, signal);
  const wire = await Wire.open(first.nats_url, parseCredential(first.credential));
  const replaced = Promise.withResolvers<void>();
  let due = renewalTime(first);

  const stop = repeat('renewing the NATS credential', 500, async () => {
    // NATS may be refusing the credential: it has expired, or a restored installation has another account.
    const lost = !wire.connected || wire.closed;
    if (Date.now() < due.soonest || (Date.now() < due.latest && !lost)) return;
    due.soonest = Date.now() + retryMs;
    const next = await askToJoin(settings);
    if (next.plane !== first.plane) return replaced.resolve();
    await wire.renew(next.nats_url, parseCredential(next.credential));
    due = renewalTime(next);
  });

  return {
    variables: {
      TENON_PLANE: first.plane,
      TENON_NATS_URL: first.nats_url,
      TENON_NATS_CREDENTIAL: first.credential,
    },
    replaced: replaced.promise,
    leave: () => stop().then(() => wire.close()),
  };
}

/** Early, so that most of a credential's life is left for an outage of the gateway. */
function renewalTime({ expires_in }: Admission): { soonest: number; latest: number } {
  return { soonest: 0, latest: Date.now() + (expires_in * 1000) / 3 };
}

async function untilAdmitted(settings: JoinVariables, signal?: AbortSignal): Promise<Admission> {
  for (let reported = ''; ; await pause(retryMs, signal)) {
    try {
      return await askToJoin(settings);
    } catch (error) {
      const cause = messageOf(error);
      if (cause !== reported) log.warn({ cause }, 'waiting to join');
      reported = cause;
    }
  }
}

async function askToJoin({
  TENON_JOIN_URL,
  TENON_JOIN_TOKEN_FILE,
  TENON_TENANT,
}: JoinVariables): Promise<Admission> {
  const token = await readFile(TENON_JOIN_TOKEN_FILE, 'utf8');
  const response = await fetch(new URL(joinPath, TENON_JOIN_URL), {
    method: 'POST',
    headers: { authorization: `Bearer ${token.trim()}`, 'content-type': 'application/json' },
    body: JSON.stringify({ tenant: TENON_TENANT }),
    signal: AbortSignal.timeout(15_000),
  }).catch((error: Error) => {
    throw new Error(`Cannot reach ${TENON_JOIN_URL}: ${messageOf(error.cause ?? error)}`);
  });
  if (response.ok) return (await response.json()) as Admission;
  const { error } = (await response.json().catch(() => ({}))) as { error?: Failure };
  throw new Error(error?.message ?? `${TENON_JOIN_URL} answered ${response.status}.`);
}
