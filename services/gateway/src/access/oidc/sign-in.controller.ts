import { Controller } from '@nestjs/common';
import {
  describeCredential,
  finishSignIn,
  getSignIn,
  type InputOf,
  IssuerSettings,
  type Reply,
  startDeviceSignIn,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { type Exchange, Respond } from '../../http/respond.ts';
import { Identities } from '../identities.ts';
import { SignInLimit } from '../sign-in-limit.ts';
import { Issuers } from './issuers.ts';
import { OauthClient } from './oauth-client.ts';
import { People } from './people.ts';

const withSecret = { kind: 'oidc', noun: 'sign-on', schema: IssuerSettings, secretFields: ['client_secret'] };

@Controller()
export class SignInController {
  constructor(
    private readonly identities: Identities,
    private readonly issuers: Issuers,
    private readonly people: People,
    private readonly configs: ConfigsStore,
    private readonly limit: SignInLimit,
  ) {}

  @Respond(describeCredential)
  describe(
    _input: InputOf<typeof describeCredential>,
    { credential }: Exchange,
  ): Reply<typeof describeCredential> {
    return this.identities.describe(credential);
  }

  @Respond(getSignIn)
  async options({ query }: InputOf<typeof getSignIn>): Reply<typeof getSignIn> {
    const client = await this.findClient(query.tenant);
    return {
      issuer: client?.issuer.url ?? null,
      authorization_url: client?.authorizationUrl ?? null,
      device: client?.hasDeviceFlow ?? false,
    };
  }

  @Respond(startDeviceSignIn)
  async startDevice(
    { body }: InputOf<typeof startDeviceSignIn>,
    { request }: Exchange,
  ): Reply<typeof startDeviceSignIn> {
    await this.limit.count(request);
    return ((await this.findClient(body.tenant)) ?? noSignOn()).startDevice();
  }

  @Respond(finishSignIn)
  async finish(
    { body }: InputOf<typeof finishSignIn>,
    { request, reply }: Exchange,
  ): Reply<typeof finishSignIn> {
    await this.limit.count(request);
    void reply.header('cache-control', 'no-store');
    return ((await this.findClient(body.tenant)) ?? noSignOn()).exchange(body);
  }

  /** An unknown code gets the platform's issuer, as most tenants do, and so is not shown to be unknown. */
  private async findClient(code: string | undefined): Promise<OauthClient | undefined> {
    const tenant = (await this.people.withSignOn()).find((one) => one.code === code && one.oidc?.issuer);
    const signOn = tenant ? this.issuers.signOnOf(tenant) : this.issuers.platform;
    const client_id = signOn?.settings.client_id;
    if (!signOn || !client_id) return undefined;
    const settings =
      tenant && signOn.settings.client_secret
        ? (await this.configs.latest(tenant.id)).reveal(withSecret, signOn.settings)
        : signOn.settings;
    const issuer = await this.issuers.reach(signOn);
    return new OauthClient(issuer, await issuer.discover(), { ...settings, client_id });
  }
}

function noSignOn(): never {
  throw new TenonError(
    'invalid_request',
    'No issuer with a client_id is set up for this sign-in. Use a key.',
  );
}
