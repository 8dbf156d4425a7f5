import { z } from 'zod';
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
  if (draft.add('provider', 'strata', provider, { file }))
    draft.set('settings', { models: { default: `strata:${config.model}` } });
}
