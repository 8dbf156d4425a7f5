import { z } from 'zod';
import { TenantRole } from '../caller.ts';
import { Timestamp } from '../ids.ts';
import { route } from '../route.ts';
import { TenantCode } from '../tenants.ts';

export const CredentialInfo = z
  .object({
    kind: z.enum(['key', 'person', 'user_token']),
    name: z.string().nullable().describe('The person, or the user that a key or token is for.'),
    platform_admin: z.boolean(),
    expires_at: Timestamp.nullable(),
    tenants: z
      .array(
        z.object({
          code: z.string(),
          name: z.string().nullable(),
          role: z.enum([...TenantRole.options, 'token']),
        }),
      )
      .describe('What X-Tenon-Tenant can choose among.'),
  })
  .meta({ id: 'CredentialInfo' });
export type CredentialInfo = z.infer<typeof CredentialInfo>;

/** Open, because it comes before the choice of a tenant, and so of a role. It checks the credential itself. */
export const describeCredential = route({
  service: 'gateway',
  name: 'describeCredential',
  method: 'GET',
  path: '/v1/identity',
  summary: 'Say whom the credential in the Authorization header names, and which tenants and roles it grants',
  roles: 'anyone',
  response: CredentialInfo,
});

const open = { service: 'gateway', roles: 'anyone', bodyBytes: 64 * 1024 } as const;
const tenant = TenantCode.optional().describe('Chooses that tenant’s own issuer, if it has one.');
const Opaque = z.string().min(1).max(16_384);

export const getSignIn = route({
  ...open,
  name: 'getSignIn',
  method: 'GET',
  path: '/v1/sign-in',
  summary: 'Say how people sign in',
  query: z.object({ tenant }),
  response: z.object({
    issuer: z.string().nullable().describe('Null if there is no sign-on.'),
    authorization_url: z
      .string()
      .nullable()
      .describe('Add redirect_uri, state, code_challenge and code_challenge_method.'),
    device: z.boolean().describe('Whether the issuer has the device flow.'),
  }),
});

const WebAddress = z.url({ protocol: /^https?$/ });

export const DeviceSignIn = z.object({
  device_code: z.string(),
  user_code: z.string(),
  verification_uri: WebAddress,
  verification_uri_complete: WebAddress.optional(),
  interval: z.number().default(5).describe('Seconds between polls.'),
  expires_in: z.number(),
});
export type DeviceSignIn = z.infer<typeof DeviceSignIn>;

export const startDeviceSignIn = route({
  ...open,
  name: 'startDeviceSignIn',
  method: 'POST',
  path: '/v1/sign-in/device',
  summary: 'Start a sign-in that the person completes in a browser elsewhere',
  body: z.strictObject({ tenant }),
  response: DeviceSignIn,
});

export const SignInGrant = z.discriminatedUnion('grant', [
  z.strictObject({
    grant: z.literal('code'),
    tenant,
    code: Opaque,
    code_verifier: z.string().min(43).max(128),
    redirect_uri: z.url().max(2048),
  }),
  z.strictObject({ grant: z.literal('device'), tenant, device_code: Opaque }),
  z.strictObject({ grant: z.literal('refresh'), tenant, refresh_token: Opaque }),
]);
export type SignInGrant = z.infer<typeof SignInGrant>;

export const SignedIn = z.object({
  status: z.literal('signed_in'),
  token: z.string().describe('Goes where a key would.'),
  expires_at: Timestamp,
  refresh_token: z.string().nullable(),
});
export type SignedIn = z.infer<typeof SignedIn>;

export const finishSignIn = route({
  ...open,
  name: 'finishSignIn',
  method: 'POST',
  path: '/v1/sign-in/token',
  summary: 'Exchange a code, a device code or a refresh token at the issuer',
  body: SignInGrant,
  response: z.discriminatedUnion('status', [
    SignedIn,
    z.object({ status: z.enum(['pending', 'slow_down']).describe('After slow_down, poll 5 s less often.') }),
  ]),
});
