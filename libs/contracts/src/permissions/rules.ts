import { z } from 'zod';
import { matchesWildcard } from '../tools.ts';

/** From the loosest to the tightest. */
export const PermissionMode = z.enum(['allow', 'judge', 'default', 'ask', 'plan']);
export type PermissionMode = z.infer<typeof PermissionMode>;

const ruleShape = /^([^\s()]+)(?:\((.+)\))?$/s;

const Rules = z
  .array(
    z
      .string()
      .trim()
      .max(2000)
      .regex(ruleShape, 'Write a rule as tool or tool(pattern), such as exec(kubectl get *)'),
  )
  .max(1000)
  .default([]);

export function parseRule(rule: string): { tool: string; pattern?: string } {
  const [, tool = '', pattern] = ruleShape.exec(rule) ?? [];
  return { tool, pattern: pattern?.trim() };
}

export const TenantPermissions = z.strictObject({
  allow: Rules,
  ask: Rules.describe('These beat allow.'),
  deny: Rules.describe('These beat ask and allow, in every mode.'),
  require_admin: z.boolean().default(false).describe('Only a tenant admin may allow a call that asks.'),
  require_service: z
    .boolean()
    .default(false)
    .describe('Only a service or admin key may allow a call that asks: no member or user token.'),
  approval_ttl_seconds: z
    .int()
    .min(1)
    .max(30 * 86_400)
    .optional()
    .describe('How long an approval stays open. An hour unless set.'),
});
export type TenantPermissions = z.infer<typeof TenantPermissions>;

export const AgentPermissions = TenantPermissions.extend({ mode: PermissionMode.default('default') });
export type AgentPermissions = z.infer<typeof AgentPermissions>;

export const SessionPermissions = z.strictObject({
  mode: PermissionMode.nullable().describe('May tighten the agent’s mode. Null follows the agent.'),
});
export type SessionPermissions = z.infer<typeof SessionPermissions>;

/** Whether some rule covers every call of the tool, whatever its input. */
export function coversTool(rules: readonly string[], name: string): boolean {
  return rules
    .map(parseRule)
    .some(({ tool, pattern = '*' }) => pattern === '*' && matchesWildcard(tool, name));
}
