import { Injectable } from '@nestjs/common';
import {
  type Document,
  durationMs,
  hookPayloadBytes,
  type HookReceipt,
  hooks,
  type HookSpec,
  type InboundDelivery,
  newId,
  type Owner,
  PromptText,
  TenonError,
  truncate,
  validate,
} from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { Agenda } from '../agenda/agenda.ts';
import { newLaunch, type NewLaunch, type Plan, type Work } from '../launches/launch.ts';
import { sealDeliver } from '../launches/targets.ts';
import { withData } from '../templates/marking.ts';
import { holds, render } from '../templates/templates.ts';
import { mostWaiting } from './agent-task.ts';
import { type AlertGroup, alertKey, mergeAlerts } from './alerts.ts';
import { HooksStore } from './hooks.store.ts';
import { senders } from './senders.ts';

type Hook = Document<HookSpec>;

/** What a hook's templates see. A workflow gets it as its input. */
type Variables = { payload: unknown; event?: string };

const ignored: HookReceipt = {
  accepted: false,
  duplicate: false,
  merged: false,
  task_id: null,
  run_id: null,
};

/** Verifies a named hook's delivery, and stores its task before the sender is answered. */
@Injectable()
export class HookReceiver {
  constructor(
    private readonly store: HooksStore,
    private readonly configs: ConfigsStore,
    private readonly agenda: Agenda,
  ) {}

  async receive({ path, headers, base64 }: InboundDelivery): Promise<HookReceipt> {
    const { config, hook } = await this.find(path);
    const { keys, ...variables } = senders[hook.source](Buffer.from(base64, 'base64'), headers, hook.secret);
    if (config.tenant.status !== 'active') throw new TenonError('forbidden', 'This tenant is suspended.');
    const isEmpty = variables.event === 'ping' || (hook.source === 'alertmanager' && keys.length === 0);
    if (!hook.enabled || isEmpty || !(await holds(hook.if, variables, 'if'))) return ignored;

    const id = hook.delivery_id && (await render('text', hook.delivery_id, variables, 'delivery_id')).trim();
    const keyOf = (key: string): string => sha256(`${hook.name} ${key}`);
    const group = hook.source === 'alertmanager' ? (variables.payload as AlertGroup) : undefined;
    const receipt = await this.store.receive({
      tenant: config.id,
      hook: hook.name,
      keys: (id ? [id] : keys).map(keyOf),
      launchOf(fresh) {
        if (!group) return launchOf(config, hook, variables);
        const alerts = group.alerts.filter((alert) => fresh.has(keyOf(alertKey(group, alert))));
        return launchOf(config, hook, { payload: { ...group, alerts } });
      },
      merge: group && ((waiting, arriving) => mergePlans(hook, waiting, arriving)),
    });
    this.agenda.wake({ tenant: config.id, kind: 'launches' });
    return receipt;
  }

  private async find(path: string): Promise<{ config: TenantConfig; hook: Hook }> {
    const found = await this.store.findByPath(path);
    const config = found && (await this.configs.latest(found.tenant));
    const hook = found && config?.all(hooks).get(found.name);
    if (!config || !hook) throw new TenonError('not_found', 'There is no hook at this path.');
    return { config, hook: config.reveal(hooks, hook) };
  }
}

async function workOf(hook: Hook, variables: Variables): Promise<Work> {
  if (hook.workflow) return { type: 'workflow', name: hook.workflow, input: variables };
  const prompt = await render('prompt', hook.prompt ?? '', variables, 'prompt');
  const input = withData(prompt, hook.include_payload ? variables.payload : undefined);
  return { type: 'agent', agent: hook.agent ?? 'default', input: validate(PromptText, input, 'prompt') };
}

async function launchOf(config: TenantConfig, hook: Hook, variables: Variables): Promise<NewLaunch> {
  const { name, user = null, group } = hook;
  const owner: Owner = group ? `group:${group}` : user ? `user:${user}` : 'tenant';
  const alerts = hook.source === 'alertmanager' ? (variables.payload as AlertGroup) : undefined;
  const key = hook.session_key
    ? (await render('text', hook.session_key, variables, 'session_key')).trim()
    : alerts?.groupKey;
  const session_key = key ? truncate(key, 400) : undefined;
  return newLaunch({
    kind: 'hook_task',
    owner,
    source: `hooks/${name}`,
    key: newId('key'),
    lane: key ? sha256(JSON.stringify([config.id, 'hooks', name, key])) : undefined,
    lane_limit: mostWaiting,
    refuse_when_full: true,
    continues: Boolean(key),
    plan: {
      actor: { user, key: null },
      work: await workOf(hook, variables),
      title: session_key ? `Hook ${name}: ${session_key}` : `Hook ${name}`,
      workspace: hook.workspace,
      options: { unattended: hook.approvals === 'deny' },
      deadline_ms: durationMs(hook.deadline),
      deliver: sealDeliver(config, owner, hook.deliver),
      document: `hooks/${name}`,
      facts: { hook: name, session_key },
      kept: alerts && { revision: hook.revision, alerts },
    },
  });
}

async function mergePlans(hook: Hook, waiting: Plan, arriving: Plan): Promise<Plan | undefined> {
  type Kept = { revision: number; alerts: AlertGroup };
  const [earlier, later] = [waiting.kept as Kept | undefined, arriving.kept as Kept];
  // A task of an earlier revision may be for another agent, and so for another session.
  if (earlier?.revision !== later.revision) return undefined;
  const alerts = mergeAlerts(earlier.alerts, later.alerts);
  if (Buffer.byteLength(JSON.stringify(alerts)) > hookPayloadBytes) return undefined;
  return { ...arriving, work: await workOf(hook, { payload: alerts }), kept: { ...later, alerts } };
}
