import { z } from 'zod';
import type { Spec } from '../manifests/format.ts';
import { readConfig } from './config-file.ts';
import type { Findings } from './draft.ts';

const StrataConfig = z.object({
  baseUrl: z.string(),
  model: z.string(),
  apiKeyEnv: z.string().nullish(),
  reasoningEffort: z.string().nullish(),
  maxOutputTokens: z.number().optional(),
  requestTimeoutSeconds: z.number().optional(),
  temperature: z.number().nullish(),
  maxTurns: z.number().optional(),
  checks: z
    .record(z.string(), z.object({ command: z.array(z.string()), timeoutSeconds: z.number().optional() }))
    .default({}),
  defaultChecks: z.array(z.string()).default([]),
  requireChecks: z.boolean().default(true),
  maxRepairAttempts: z.number().optional(),
  maxTaskSeconds: z.number().optional(),
});

export async function importStrata(findings: Findings, file: string): Promise<void> {
  const config = await readConfig(findings, file, StrataConfig);
  if (!config) return;
  const { apiKeyEnv, requestTimeoutSeconds: seconds, temperature } = config;
  const draft = findings.tenant();
  // Strata Coder sends no key while its usual variable is unset.
  const variable =
    apiKeyEnv === undefined && process.env.LOCAL_CODER_API_KEY ? 'LOCAL_CODER_API_KEY' : apiKeyEnv;
  const model = {
    reasoning_effort: config.reasoningEffort ?? undefined,
    max_output_tokens: config.maxOutputTokens,
    body: temperature == null ? undefined : { temperature },
  };
  const provider = {
    protocol: 'openai',
    base_url: config.baseUrl,
    api_key: variable ? draft.variable(variable) : undefined,
    max_concurrency: 1,
    timeouts: seconds && { total_ms: seconds * 1000 },
    models: { [config.model]: model },
  };
  if (!draft.add('provider', 'strata', provider, { file })) return;
  const limits = { max_steps: config.maxTurns, max_output_tokens: config.maxOutputTokens };
  draft.add('agent', 'strata', { model: `strata:${config.model}`, limits }, { file });
  draft.add('project', 'default', projectOf(findings, config, file), { file });
}

function projectOf(findings: Findings, config: z.infer<typeof StrataConfig>, file: string): Spec {
  const checks: Spec = {};
  for (const [name, { command, timeoutSeconds }] of Object.entries(config.checks)) {
    if (command.some((word) => word.endsWith('npm-check.js')))
      findings.leaveOut(
        { file, field: `checks.${name}` },
        'It runs a script of Strata Coder’s. tenon init writes its like.',
      );
    else checks[name] = { command: command.map(quoted).join(' '), timeout_seconds: timeoutSeconds };
  }
  return {
    agent: 'strata',
    checks,
    default_checks: config.defaultChecks.filter((name) => name in checks),
    allow_drafts: !config.requireChecks,
    max_repair_attempts: config.maxRepairAttempts,
    max_task_seconds: config.maxTaskSeconds,
  };
}

/** Strata Coder runs a check without a shell, and Tenon with one. */
function quoted(word: string): string {
  return /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
