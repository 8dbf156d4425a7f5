import { z } from 'zod';
import { McpEntries } from './mcp-servers.ts';

const text = z.string().optional();
const flag = z.boolean().optional();
const number = z.number().optional();
const section = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodOptional<z.ZodObject<Shape>> =>
  z.object(shape).optional();

const Endpoint = z.object({
  provider: z.string().default('openai'),
  base_url: text,
  model: z.string(),
  api_key: text,
  headers: z.record(z.string(), z.string()).optional(),
  max_retries: number,
});
export type Endpoint = z.infer<typeof Endpoint>;

/** The part of config.json that Tenon has a place for. */
export const PomeloclawConfig = z.object({
  llm: section({ default_model: text, models: z.array(Endpoint.extend({ alias: z.string() })).default([]) }),
  agent: section({
    workspace: text,
    skills_dir: text,
    recursion_limit: number,
    compaction: section({
      enabled: flag,
      auto_compact_threshold: number,
      context_window: number,
      reserve_tokens: number,
    }),
    memory: section({
      retrieval: section({
        hybrid_vector_weight: number,
        include_session_events: flag,
        session_events_ttl_days: number,
      }),
      embedding: section({ enabled: flag, providers: z.array(Endpoint).default([]) }),
      session_isolation: section({ direct_scope: text, shared_main_scope_reads: flag }),
    }),
  }),
  exec: section({ enabled: flag, commandsFile: text }),
  mcp: section({ enabled: flag, servers: McpEntries }),
  cron: section({ enabled: flag, store: text, timezone: text }),
  dingtalk: section({
    enabled: flag,
    clientId: text,
    clientSecret: text,
    robotCode: text,
    messageType: text,
    cardTemplateId: text,
    voice: section({ enabled: flag }),
    cron: section({ defaultTarget: text, autoMemorySaveAt4: flag }),
    execApprovals: section({ mode: text, timeoutMs: number }),
  }),
  ios: section({ cron: section({ store: text, defaultTarget: text }) }),
});
export type PomeloclawConfig = z.infer<typeof PomeloclawConfig>;

export const ExecCommands = z.object({
  allowedCommands: z.array(z.string()).default([]),
  deniedCommands: z.array(z.string()).default([]),
});

export const CronStore = z.object({
  version: number,
  jobs: z.array(
    z.looseObject({
      id: z.string(),
      name: z.string(),
      enabled: flag,
      schedule: z.object({ kind: z.string(), at: text, everyMs: number, expr: text, timezone: text }),
      payload: z.looseObject({ message: z.string() }),
      delivery: section({ target: text }),
    }),
  ),
});
