import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ChatTarget, PromptFileName } from '@tenon/contracts';
import { leaveOutFiles, portablePath, readConfig } from './config-file.ts';
import { type Draft, type Findings, type Origin, toName } from './draft.ts';
import { addPrompt, addSkills } from './guidance.ts';
import { addMcpServer, hideKeys, variablesOf } from './mcp-servers.ts';
import { CronStore, type Endpoint, ExecCommands, PomeloclawConfig } from './pomeloclaw-config.ts';

export async function importPomeloclaw(findings: Findings, file: string): Promise<void> {
  const config = (await readConfig(findings, file, PomeloclawConfig)) ?? {};
  const { agent, exec, mcp, cron, dingtalk, ios } = config;
  const draft = findings.tenant();
  const beside = (path: string): string => resolve(dirname(file), portablePath(path));

  addModels(draft, config, file);
  addBehaviour(draft, config);
  if (exec?.enabled === false) draft.permit('deny', 'exec');
  await importExecCommands(findings, beside(exec?.commandsFile ?? 'exec-commands.json'));
  for (const [name, server] of Object.entries(mcp?.servers ?? {})) {
    const entry = { ...server, disabled: server.disabled || mcp?.enabled === false };
    addMcpServer(draft, name, entry, { file, field: `mcp.servers.${name}` }, variablesOf(draft, server.env));
  }

  const workspace = beside(agent?.workspace ?? 'workspace');
  await addWorkspace(draft, workspace);
  await addSkills(draft, agent?.skills_dir ? beside(agent.skills_dir) : join(workspace, 'skills'));

  const hasChannel = addDingTalk(draft, config, { file, field: 'dingtalk' });
  await addJobs(
    draft,
    beside(cron?.store ?? 'workspace/cron/jobs.json'),
    config,
    (target = dingtalk?.cron?.defaultTarget) =>
      hasChannel && target?.startsWith('cid') ? `conversation:dingtalk/${target}` : undefined,
  );
  await addJobs(
    draft,
    beside(ios?.cron?.store ?? 'workspace/cron/ios-jobs.json'),
    config,
    (target = ios?.cron?.defaultTarget) =>
      target?.startsWith('user:') ? ChatTarget.safeParse(target).data : undefined,
  );
}

export async function importExecCommands(findings: Findings, file: string): Promise<void> {
  const commands = await readConfig(findings, file, ExecCommands);
  for (const command of commands?.allowedCommands ?? [])
    findings.tenant().permit('allow', `exec(${command} *)`);
  for (const command of commands?.deniedCommands ?? [])
    findings.tenant().permit('deny', `exec(${command} *)`);
}

/** Each entry has its own address and key, so each becomes a provider. */
function addModels(draft: Draft, { llm, agent }: PomeloclawConfig, file: string): void {
  const add = (name: string, endpoint: Endpoint, model: object, field: string): string | undefined => {
    const { provider: protocol, api_key, headers, max_retries } = endpoint;
    const spec = {
      protocol,
      base_url:
        endpoint.base_url ||
        (protocol === 'anthropic' ? 'https://api.anthropic.com' : 'https://api.openai.com/v1'),
      api_key: api_key
        ? draft.secret(`${name}-key`, api_key)
        : draft.variable(`${protocol.toUpperCase()}_API_KEY`),
      headers: headers && hideKeys(draft, name, headers),
      max_attempts: max_retries === undefined ? undefined : Math.min(max_retries + 1, 10),
      models: { [endpoint.model]: model },
    };
    return draft.add('provider', toName(name), spec, { file, field })
      ? `${toName(name)}:${endpoint.model}`
      : undefined;
  };
  const context = agent?.compaction?.context_window;
  const refs = new Map(
    llm?.models.map((each, index) => [
      each.alias,
      add(each.alias, each, { aliases: [each.alias], context }, `llm.models.${index}`),
    ]),
  );

  const { enabled, providers: [embedder, ...spare] = [] } = agent?.memory?.embedding ?? {};
  const field = 'agent.memory.embedding.providers';
  if (spare.length > 0)
    draft.findings.leaveOut(
      { file, field },
      'Only the first is taken: another model’s vectors would not match.',
    );
  const embedding =
    embedder && enabled !== false ? add('embedding', embedder, { kind: 'embedding' }, field) : undefined;
  draft.set('settings', {
    models: { default: refs.get(llm?.default_model ?? '') ?? [...refs.values()][0], embedding },
  });
}

function addBehaviour(draft: Draft, { agent, cron, dingtalk }: PomeloclawConfig): void {
  const { compaction, memory: { retrieval, session_isolation: isolation } = {} } = agent ?? {};
  const timeoutMs = dingtalk?.execApprovals?.timeoutMs;
  draft.set('agent', {
    limits: { max_steps: agent?.recursion_limit },
    permissions: { approval_ttl_seconds: timeoutMs ? Math.ceil(timeoutMs / 1000) : undefined },
    features: {
      compaction: compaction &&
        (compaction.enabled ?? true) && {
          max_tokens: compaction.auto_compact_threshold,
          keep_tokens: compaction.reserve_tokens,
        },
    },
  });
  draft.set('settings', {
    timezone: cron?.timezone || undefined,
    memory_archive: dingtalk?.cron?.autoMemorySaveAt4,
    memory: {
      vector_weight: retrieval?.hybrid_vector_weight,
      conversation: {
        enabled: retrieval?.include_session_events,
        ttl_days: retrieval?.session_events_ttl_days || undefined,
      },
      direct_scope: isolation?.direct_scope && (isolation.direct_scope === 'main' ? 'team' : 'user'),
      users_read_team: isolation?.shared_main_scope_reads,
      groups_read_team: isolation?.shared_main_scope_reads,
    },
  });
}

async function addWorkspace(draft: Draft, workspace: string): Promise<void> {
  const otherwise: Partial<Record<PromptFileName, string>> = { 'AGENTS.md': 'AGENT.md' };
  for (const name of PromptFileName.options) {
    const places = [`memory/scopes/main/${name}`, name, otherwise[name] ?? name];
    const file = places.map((place) => join(workspace, place)).find((path) => existsSync(path));
    if (file) await addPrompt(draft, file, name);
  }
  const why =
    'Daily notes and the files of single chats are not imported. Add those that the team should have with tenon memory add.';
  leaveOutFiles(draft.findings, workspace, ['memory'], why);
}

function addDingTalk(draft: Draft, { dingtalk }: PomeloclawConfig, origin: Origin): boolean {
  if (!dingtalk) return false;
  const { clientId, clientSecret, robotCode, cardTemplateId } = dingtalk;
  if (!clientId || !clientSecret) {
    draft.findings.leaveOut(origin, 'It has no clientId and clientSecret.');
    return false;
  }
  const settings = {
    client_id: clientId,
    client_secret: draft.secret('dingtalk-secret', clientSecret),
    robot_code: robotCode || undefined,
    replies: dingtalk.messageType,
    card_template: cardTemplateId ? { id: cardTemplateId } : undefined,
    approvals: dingtalk.execApprovals?.mode,
    voice: dingtalk.voice?.enabled,
  };
  return draft.add('channel', 'dingtalk', { dingtalk: settings, enabled: dingtalk.enabled ?? false }, origin);
}

async function addJobs(
  draft: Draft,
  file: string,
  { cron }: PomeloclawConfig,
  targetOf: (target?: string) => string | undefined,
): Promise<void> {
  const store = await readConfig(draft.findings, file, CronStore);
  for (const { id, name, enabled, schedule, payload, delivery } of store?.jobs ?? []) {
    const origin = { file, field: name };
    if (schedule.at && !(Date.parse(schedule.at) > Date.now())) {
      draft.findings.leaveOut(origin, 'Its time has passed.');
      continue;
    }
    const deliver = targetOf(delivery?.target);
    if (!deliver)
      draft.findings.leaveOut(
        { file, field: `${name}: delivery` },
        'Its target is unknown here, so the schedule delivers nowhere.',
      );
    const timing = {
      cron: schedule.expr,
      timezone: schedule.timezone,
      at: schedule.at,
      every: schedule.everyMs && Math.ceil(schedule.everyMs / 1000),
    };
    const spec = {
      description: name,
      ...timing,
      input: payload.message,
      deliver,
      enabled: enabled !== false && cron?.enabled !== false,
    };
    draft.add('schedule', toName(id), spec, origin);
  }
}
