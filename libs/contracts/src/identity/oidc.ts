import { z } from 'zod';
import { TenantRole } from '../caller.ts';
import { HttpUrl } from '../hosts.ts';
import { Name } from '../ids.ts';

const Text = z.string().min(1).max(500);

/** How Tenon deals with one issuer. */
export const IssuerSettings = z.strictObject({
  issuer: HttpUrl.describe('Exactly as the iss of its tokens.'),
  audience: Text.optional().describe('The aud that a token must have. By default the client_id.'),
  client_id: Text.optional().describe('Lets the console and the CLI sign in.'),
  client_secret: Text.optional(),
  scopes: z.array(Text).max(50).optional(),
  groups_claim: Text.optional().describe('"groups" unless set. A path such as realm_access.roles works too.'),
});
export type IssuerSettings = z.infer<typeof IssuerSettings>;

export const TenantOidc = IssuerSettings.extend({
  issuer: HttpUrl.optional().describe('Exactly as the iss of its tokens. By default the platform’s issuer.'),
  client_secret: z
    .string()
    .regex(/^\$\{secret:[\w.-]+\}$/, 'Store it among the tenant’s secrets, and write ${secret:NAME} here')
    .optional(),
  user_claim: Text.optional().describe('A claim to take as the user’s id, in place of <issuer>:<subject>.'),
  assume_email_verified: z
    .boolean()
    .optional()
    .describe('With user_claim "email", accepts a token that has no email_verified.'),
  roles: z.record(Text, TenantRole).default({}).describe('The role for each of the issuer’s groups.'),
  default_role: TenantRole.optional().describe('For a person in none of those groups.'),
  groups: z.record(Text, Name).default({}).describe('Tenon’s group for each of the issuer’s groups.'),
}).superRefine((oidc, context) => {
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  if (oidc.issuer !== undefined) {
    if (!oidc.audience && !oidc.client_id) refuse('audience', 'An issuer needs an audience or a client_id');
    return;
  }
  for (const field of IssuerSettings.keyof().options)
    if (oidc[field] !== undefined) refuse(field, 'This goes only with an issuer of the tenant’s own');
});
export type TenantOidc = z.infer<typeof TenantOidc>;
