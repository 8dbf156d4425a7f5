import { Controller } from '@nestjs/common';
import { agents, createUserToken, type InputOf, type Reply, TenonError } from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { AuditStore } from '../../audit/audit.store.ts';
import { type Exchange, Respond } from '../../http/respond.ts';
import { Identities } from '../identities.ts';
import { UserTokens } from './user-tokens.ts';

@Controller()
export class TokensController {
  constructor(
    private readonly tokens: UserTokens,
    private readonly identities: Identities,
    private readonly configs: ConfigsStore,
    private readonly audit: AuditStore,
  ) {}

  @Respond(createUserToken)
  async create(
    { caller, body: { ttl_seconds, ...grant } }: InputOf<typeof createUserToken>,
    { credential, reply }: Exchange,
  ): Reply<typeof createUserToken> {
    const { tenant, key, user } = caller;
    if (key === null)
      throw new TenonError(
        'forbidden',
        'Only a key can mint a token, so that revoking the key ends the token.',
      );
    if (user !== null && user !== grant.user)
      throw new TenonError('forbidden', `user: this caller acts for "${user}" alone.`);

    const acting = { ...credential, user: grant.user };
    const { access, expiresAt } = await this.identities.load(acting, { platform: false, enrol: true });
    const known = (await this.configs.at(tenant, access?.tenant.config_version ?? 0)).all(agents);
    const unknown = grant.agents.find((name) => !known.has(name));
    if (unknown) throw new TenonError('invalid_request', `agents: there is no agent "${unknown}".`);
    // A token is one more way for an admin to act as a user.
    if (caller.role === 'admin')
      await this.audit.append(caller, 'token.create', grant.user, { agents: grant.agents });

    const expires_at = Math.min(Date.now() + ttl_seconds * 1000, expiresAt);
    const user_since = Date.parse(access?.user?.created_at ?? '');
    const token = await this.tokens.seal({ ...grant, tenant, key, user_since, expires_at });
    void reply.header('cache-control', 'no-store');
    return { token, expires_at: new Date(expires_at).toISOString() };
  }
}
