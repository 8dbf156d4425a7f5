import { AccountSeed, issueCredential } from '@tenon/bus';
import {
  type Admission,
  joinAudience,
  type JoinRequest,
  type Plane,
  TenonError,
  toolsAccount,
} from '@tenon/contracts';
import { createInKubernetes, type Environment, log } from '@tenon/runtime';
import type { TenantsStore } from '@tenon/tenancy';
import { z } from 'zod';

const JoinVariables = z.object({
  TENON_NATS_URL: z.string(),
  TENON_NATS_ACCOUNT_SEED: AccountSeed,
  TENON_JOIN_SECONDS: z.coerce.number().int().min(4).default(900),
  /** The shared pool's service account, as namespace:name. */
  TENON_JOIN_POOL_ACCOUNT: z.string().optional(),
});

interface TokenReview {
  status: { authenticated?: boolean; audiences?: string[]; user?: { username?: string } };
}

/** Exchanges a tool pod's service-account token for a short-lived credential of its plane. */
export class Admissions {
  private readonly variables: z.infer<typeof JoinVariables>;

  constructor(
    private readonly environment: Environment,
    private readonly tenants: TenantsStore,
  ) {
    this.variables = environment.read(JoinVariables);
  }

  async admit(token: string, { tenant }: JoinRequest): Promise<Admission> {
    const { TENON_NATS_URL, TENON_NATS_ACCOUNT_SEED, TENON_JOIN_SECONDS } = this.variables;
    const account = await this.accountOf(token);
    const plane = await this.planeFor(account, tenant);
    if (!plane) {
      log.warn({ account, tenant }, 'refused a join');
      // The same words whether or not the tenant exists.
      const rule = tenant
        ? `Only the service account ${toolsAccount}, in the namespace that the tenant "${tenant}" is registered with, may join as it`
        : 'Only the service account in TENON_JOIN_POOL_ACCOUNT may join as the shared pool';
      throw new TenonError('forbidden', `${rule}. This token is of ${account}.`);
    }
    return {
      plane,
      // Without any password that the control plane's own URL has.
      nats_url: TENON_NATS_URL.replaceAll(/\/\/[^/,]*@/g, '//'),
      credential: await issueCredential(TENON_NATS_ACCOUNT_SEED, plane, TENON_JOIN_SECONDS),
      expires_in: TENON_JOIN_SECONDS,
    };
  }

  private async planeFor(account: string, code?: string): Promise<Plane | undefined> {
    if (!code) return account === this.variables.TENON_JOIN_POOL_ACCOUNT ? 'pool' : undefined;
    const tenant = await this.tenants.find(code);
    return tenant?.namespace && account === `${tenant.namespace}:${toolsAccount}`
      ? `t.${tenant.id}`
      : undefined;
  }

  /** Returns namespace:name. */
  private async accountOf(token: string): Promise<string> {
    const { status } = await createInKubernetes<TokenReview>(
      this.environment,
      '/apis/authentication.k8s.io/v1/tokenreviews',
      { spec: { token, audiences: [joinAudience] } },
    ).catch((err: unknown) => {
      log.warn({ err }, 'a token could not be reviewed');
      throw new TenonError('unavailable', 'Kubernetes did not review the token. The gateway’s log says why.');
    });
    const account = /^system:serviceaccount:(.+)$/.exec(status.user?.username ?? '')?.[1];
    // An authenticator that knows nothing of audiences accepts a token, and then names none of ours.
    if (status.authenticated && status.audiences?.includes(joinAudience) && account) return account;
    throw new TenonError(
      'unauthenticated',
      `This is not a valid service-account token with the audience "${joinAudience}".`,
    );
  }
}
