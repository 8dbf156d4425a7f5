import {
  createAccount,
  createOperator,
  createUser,
  encodeAccount,
  encodeOperator,
  encodeUser,
} from '@nats-io/jwt';
import type { Plane } from '@tenon/contracts';
import { z } from 'zod';

export interface BusCredential {
  jwt: string;
  seed: string;
}

export interface BusAuthority {
  /** Signs users' credentials. Only the launcher and the control plane may have it. */
  accountSeed: string;
  /** The lines of nats-server's configuration that make it trust this account. */
  serverConfig: string;
}

export const AccountSeed = z
  .string()
  .trim()
  .regex(
    /^(A[A-Z2-7]{55}:)?SA[A-Z2-7]{56}$/,
    'Expected an account’s seed (SA…), or its public key and a signing key’s seed joined by a colon (A…:SA…)',
  );

const unlimited = { subs: -1, data: -1, payload: -1 };

export async function createAuthority(): Promise<BusAuthority> {
  const [operator, account] = [createOperator(), createAccount()];
  const accountJwt = await encodeAccount(
    'tenon',
    account,
    { limits: { ...unlimited, conn: -1 } },
    { signer: operator },
  );
  return {
    accountSeed: Buffer.from(account.getSeed()).toString(),
    serverConfig: [
      `operator: "${await encodeOperator('tenon', operator)}"`,
      // A paused or cut-off replica keeps its share of the calls until it is dropped: by default, for minutes.
      'ping_interval: "5s"',
      'resolver: MEMORY',
      `resolver_preload: { ${account.getPublicKey()}: "${accountJwt}" }`,
    ].join('\n'),
  };
}

/**
 * Returns the value of TENON_NATS_CREDENTIAL for the control plane or, given a plane, for its tenant services.
 * Those get no `resp` permission: with it, a forged reply subject would reach another tenant.
 */
export async function issueCredential(accountSeed: string, plane?: Plane, seconds?: number): Promise<string> {
  const user = createUser();
  const permissions = plane && { sub: { allow: [`${plane}.in.>`] }, pub: { allow: [`${plane}.out.>`] } };
  const [account = '', signingKey] = accountSeed.split(':');
  const options = { signer: signingKey, exp: seconds && Math.ceil(Date.now() / 1000) + seconds };
  const jwt = await encodeUser(plane ?? 'control', user, account, { ...unlimited, ...permissions }, options);
  return `${jwt}:${Buffer.from(user.getSeed()).toString()}`;
}

export function parseCredential(text: string): BusCredential {
  const [jwt = '', seed = ''] = text.split(':');
  return { jwt, seed };
}
