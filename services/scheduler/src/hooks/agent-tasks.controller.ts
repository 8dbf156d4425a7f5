import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  type AgentHookRequest,
  createAgentTask,
  durationMs,
  getAgentTask,
  type InputOf,
  notFound,
  ownerOf,
  PromptText,
  type Reply,
  scopeOf,
  validate,
  type WebhookDestination,
} from '@tenon/contracts';
import { OutboxStore } from '@tenon/outbox';
import { sha256 } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { Agenda } from '../agenda/agenda.ts';
import { sealHeaders } from '../deliveries/sealed-headers.ts';
import { newLaunch } from '../launches/launch.ts';
import { LaunchesStore } from '../launches/launches.store.ts';
import { checkTarget } from '../launches/targets.ts';
import { withData } from '../templates/marking.ts';
import { mostWaiting, toAgentTask } from './agent-task.ts';

const source = 'agent hook';

@Controller()
export class AgentTasksController {
  constructor(
    private readonly launches: LaunchesStore,
    private readonly outbox: OutboxStore,
    private readonly configs: ConfigsStore,
    private readonly agenda: Agenda,
  ) {}

  @Handle(createAgentTask)
  async create({ caller, body }: InputOf<typeof createAgentTask>): Reply<typeof createAgentTask> {
    const { tenant, user, key } = caller;
    const { agent, session_key, callback } = body;
    const config = await this.configs.latest(tenant);
    checkTarget(config, body);
    const owner = ownerOf(caller, body.group);
    const launch = newLaunch({
      kind: 'agent_task',
      owner,
      source,
      key: body.request_id ?? body.event_id ?? '',
      lane: sha256(JSON.stringify([tenant, source, session_key])),
      lane_limit: mostWaiting,
      refuse_when_full: true,
      continues: true,
      plan: {
        actor: { user, key },
        work: {
          type: 'agent',
          agent,
          input: validate(PromptText, withData(body.prompt, body.payload), 'payload'),
        },
        title: session_key,
        options: { unattended: body.approvals === 'deny' },
        deadline_ms: durationMs(body.deadline),
        deliver: callback ? sealHeaders(config.dataKey, owner, destinationOf(callback)) : undefined,
        facts: { session_key },
        kept: body.metadata ?? undefined,
      },
    });
    const row = await this.launches.add<Record<string, unknown>>(tenant, launch);
    this.agenda.wake({ tenant, kind: 'launches' });
    return { ok: true, accepted: true, duplicate: row.id !== launch.id, ...toAgentTask(row) };
  }

  @Handle(getAgentTask)
  async get({ caller, params, query }: InputOf<typeof getAgentTask>): Reply<typeof getAgentTask> {
    const where = { source, key: params.request_id, owner: ownerOf(caller, query.group) };
    const row = (await this.launches.find(scopeOf(caller), where))[0] ?? notFound('task', params.request_id);
    const { data } = await this.outbox.list(caller, { cause: row.id, limit: 1 });
    return { ok: true, ...toAgentTask(row), callback: data[0] ?? null };
  }
}

function destinationOf(
  callback: NonNullable<AgentHookRequest['callback']>,
): WebhookDestination & { url: string } {
  const { url, token, headers, timeoutMs, retries, retryDelayMs } = callback;
  return {
    type: 'webhook',
    url,
    headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
    timeout_ms: timeoutMs,
    retries,
    retry_ms: retryDelayMs,
  };
}
