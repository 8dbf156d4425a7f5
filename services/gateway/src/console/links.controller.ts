import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  accessChanged,
  type Caller,
  createConsoleLink,
  type InputOf,
  type LinkGrant,
  redeemConsoleLink,
  type ResponseOf,
  revokePass,
  TenonError,
} from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { randomToken } from '@tenon/runtime';
import { operatorOf, TenantsStore } from '@tenon/tenancy';
import { KeysStore } from '../access/keys.store.ts';
import { PassesStore } from '../access/passes.store.ts';
import { PlatformKey } from '../access/platform-key.ts';
import { SignInLimit } from '../access/sign-in-limit.ts';
import { type Exchange, Respond } from '../http/respond.ts';

const linkMs = 30 * 60_000;
const signInMs = 7 * 86_400_000;

type Stored = Omit<LinkGrant, 'tenant'> & { operator: Caller };

function valkeyIsDown(): never {
  throw new TenonError('unavailable', 'Console links are kept in Valkey, which cannot be reached.');
}

/** A link holds no credential, so one that was used or has expired is worth nothing in a log or a history. */
@Controller()
export class LinksController {
  constructor(
    private readonly jobs: Jobs,
    private readonly tenants: TenantsStore,
    private readonly keys: KeysStore,
    private readonly platformKey: PlatformKey,
    private readonly passes: PassesStore,
    private readonly limit: SignInLimit,
    private readonly bus: Bus,
  ) {}

  @Respond(createConsoleLink)
  async create(
    { caller, body: { tenant, ...grant } }: InputOf<typeof createConsoleLink>,
    { credential }: Exchange,
  ): Promise<ResponseOf<typeof createConsoleLink>> {
    // A pass would outlast a person's removal from the admins' group at the issuer, or renew itself for ever.
    if (grant.platform && this.platformKey.validUntil(credential.key?.trim() ?? '') !== Infinity)
      throw new TenonError('forbidden', 'platform: only the platform admin key can make such a link.');
    const stored: Stored = { ...grant, operator: operatorOf((await this.tenants.get(tenant)).id, caller) };
    const code = randomToken();
    await this.jobs.redis.set(this.storedAt(code), JSON.stringify(stored), 'PX', linkMs).catch(valkeyIsDown);
    // A browser sends the fragment to no server, and so to no access log.
    return { path: `/#/sign-in/${code}`, expires_at: new Date(Date.now() + linkMs).toISOString() };
  }

  @Respond(redeemConsoleLink)
  async redeem(
    { body }: InputOf<typeof redeemConsoleLink>,
    { request }: Exchange,
  ): Promise<ResponseOf<typeof redeemConsoleLink>> {
    await this.limit.count(request);
    const stored = await this.jobs.redis.getdel(this.storedAt(body.code)).catch(valkeyIsDown);
    if (!stored)
      throw new TenonError(
        'unauthenticated',
        'This link has been used, or has expired. "tenon console" prints a new one.',
      );
    const { operator, user, platform } = JSON.parse(stored) as Stored;
    const expiresAt = Date.now() + signInMs;
    const expires_at = new Date(expiresAt).toISOString();
    const { id, key } = await this.keys.create(operator, {
      role: 'admin',
      name: 'console link',
      user,
      expires_at,
    });
    return { key, key_id: id, platform_pass: platform ? this.platformKey.pass(expiresAt) : null, expires_at };
  }

  @Respond(revokePass)
  async signOut(_input: InputOf<typeof revokePass>, { credential }: Exchange): Promise<void> {
    const pass = credential.key?.trim() ?? '';
    const expiresAt = this.platformKey.validUntil(pass) ?? Infinity;
    if (expiresAt === Infinity)
      throw new TenonError(
        'invalid_request',
        'This credential is not a console’s pass, so it cannot be ended here.',
      );
    await this.passes.revoke(pass, expiresAt);
    this.bus.publish(accessChanged, { tenant: '' });
  }

  /** Under the admin key, so that changing that ends the links which were made with the old one. */
  private storedAt(code: string): string {
    return `tenon:console-link:${this.platformKey.sign(`link ${code}`)}`;
  }
}
