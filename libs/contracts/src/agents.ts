import { z } from 'zod';
import { allow } from './caller.ts';
import { documentApi } from './documents.ts';
import { AgentFeatures } from './features.ts';
import { UserTokenOptions } from './identity/user-tokens.ts';
import { JudgeModes } from './judge/settings.ts';
import { OutputSchema } from './lifecycle/output-schema.ts';
import { AgentPermissions } from './permissions/rules.ts';
import { ModelRef } from './providers.ts';
import { isPlainGrant, SandboxGrants, sandboxSecretFields } from './sandbox/grants.ts';

export const AgentSpec = z.strictObject({
  description: z.string().max(2000).optional(),
  model: ModelRef.optional(),
  instructions: z.string().max(200_000).default(''),
  tools: z
    .array(z.string().min(1).max(200))
    .max(500)
    .default(['*'])
    .describe('Tool names, in which * stands for any text.'),
  output_schema: OutputSchema.optional(),
  permissions: AgentPermissions.prefault({}),
  sandbox: SandboxGrants.prefault({}),
  limits: z
    .strictObject({
      max_steps: z.int().min(1).max(10_000).default(50).describe('Model calls in one run.'),
      max_output_tokens: z.int().min(1).max(1_000_000).default(8192),
    })
    .prefault({}),
  user_tokens: UserTokenOptions.prefault({}),
  judge: JudgeModes.optional().describe('Comes before the tenant’s `judge` settings.'),
  features: AgentFeatures.default({}),
});
export type AgentSpec = z.infer<typeof AgentSpec>;

export const agents = documentApi({
  kind: 'agents',
  noun: 'agent',
  service: 'session',
  schema: AgentSpec,
  secretFields: sandboxSecretFields,
  staysPlain: isPlainGrant,
  readers: allow.users,
});
