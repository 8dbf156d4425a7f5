import { Injectable } from '@nestjs/common';
import {
  type DelegatedTask,
  DelegationOptions,
  delegationTools,
  featureOptions,
  hasEnded,
  newId,
  noUsage,
  type RunOptions,
  TenonError,
  truncate,
  type WaitReason,
} from '@tenon/contracts';
import type { Feature, Setup } from '../../loop/feature.ts';
import { eventsOf } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { defineTool, type Tool, type ToolCall, type ToolOutcome } from '../../loop/tool.ts';
import { Feed } from '../../runs/feed.ts';
import { frameOf } from '../frame/frame.ts';
import { type Cast, Casting, checkTask, type Choices, choicesOf } from './casting.ts';
import { ChildPatches } from './child-patches.ts';
import { type Child, ChildrenStore, type NewChild } from './children.store.ts';

type Call = ToolCall<{ tasks: DelegatedTask[] }>;

const mostAgentsListed = 30;

/** A schedule runs later as its agent, with all of that agent's rights. */
const notForChildren = new Set(['schedule_create', 'schedule_update']);

const briefing =
  'Another agent has given you this task, and reads only your last message: make it a full report. You work on a copy of its files, and your changes reach it as a patch.';

/** The tool `delegate`. Each time the parent is woken the call is made again, and goes on from what Postgres holds. */
@Injectable()
export class Delegation implements Feature {
  /** Harmless, since each call of a child is judged by its parent's rules too. */
  private readonly tool: Tool = {
    ...defineTool('delegate', delegationTools.delegate, { run: (call, run) => this.advance(call, run) }),
    harmless: true,
  };

  constructor(
    private readonly store: ChildrenStore,
    private readonly casting: Casting,
    private readonly patches: ChildPatches,
    private readonly feed: Feed,
  ) {}

  beforeRun(run: RunContext, setup: Setup): void {
    const { parent } = run.options;
    if (parent) {
      setup.system.push(briefing);
      setup.tools = setup.tools.filter(({ definition }) => !notForChildren.has(definition.name));
    }
    const options = featureOptions(run.agent, 'delegation');
    if (!options || (parent?.agents.length ?? 0) >= options.max_depth) return;
    const { definition } = this.tool;
    const description = [definition.description, ...describeChoices(choicesOf(run, options))].join('\n');
    setup.tools.push({ ...this.tool, definition: { ...definition, description } }, this.patches.tool);
  }

  private async advance(call: Call, run: RunContext): Promise<ToolOutcome> {
    const { tasks } = call.input;
    const options = featureOptions(run.agent, 'delegation') ?? DelegationOptions.parse({});
    if (tasks.length > options.max_tasks)
      throw new TenonError('invalid_request', `tasks: one call takes ${options.max_tasks} at most.`);

    const all = await this.startMore(call, run, options);
    const own = all.filter(({ call_id }) => call_id === call.call_id);
    for (const child of own) announce(run, child, tasks[child.position]?.input ?? '');
    if (own.filter(hasEnded).length === tasks.length) {
      const reports = own.map(async (child) =>
        reportOf(child, await this.patches.collect(run, child, options.patch_preview_lines)),
      );
      const status = own.some((child) => child.status === 'completed') ? 'ok' : 'error';
      return { status, output: (await Promise.all(reports)).join('\n\n') };
    }
    // With none of its own under way, it waits for another call's children to make room.
    const awaited = (own.every(hasEnded) ? all : own).filter((child) => !hasEnded(child));
    return awaited.length > 0 ? { wait: awaited.flatMap(waitsOf) } : this.advance(call, run);
  }

  private async startMore(
    { call_id, input: { tasks } }: Call,
    run: RunContext,
    options: DelegationOptions,
  ): Promise<Child[]> {
    const known = await this.store.list(run);
    const choices = choicesOf(run, options);
    const unstarted = [...tasks.entries()].filter(
      ([position]) => !known.some((child) => child.call_id === call_id && child.position === position),
    );
    for (const [position, task] of unstarted) checkTask(task, position, choices);
    const room = options.concurrency - known.filter((child) => !hasEnded(child)).length;
    if (room <= 0 || unstarted.length === 0) return known;

    const children = unstarted
      .slice(0, room)
      .map(async ([position, task]) =>
        newChild(run, task.input, position, await this.casting.cast(run, task, position, choices)),
      );
    const all = await this.store.start(run, call_id, await Promise.all(children), options.concurrency);
    this.feed.wakeWorkers();
    return all;
  }
}

function describeChoices({ agents, models }: Choices): string[] {
  const lines = agents
    .slice(0, mostAgentsListed)
    .map(({ name, description }) => `- ${name}${description ? `: ${truncate(description, 200)}` : ''}`);
  return [
    ...(lines.length > 1 ? ['Agents (by default, your own):', ...lines] : []),
    ...(models.length > 0 ? [`Models for simple tasks, cheapest first: ${models.join(', ')}`] : []),
  ];
}

function newChild(run: RunContext, text: string, position: number, cast: Cast): NewChild {
  const { unattended, approval, launch, context, parent } = run.options;
  const { constraints } = frameOf(run.history);
  const options: RunOptions = {
    unattended,
    approval,
    launch,
    context,
    frame: constraints.length > 0 ? { constraints } : undefined,
    parent: { run_id: run.id, agents: [...(parent?.agents ?? []), run.agent.name], tools: run.agent.tools },
  };
  return {
    position,
    session: { id: newId('ses'), ...cast, title: truncate(text, 100), metadata: run.session.metadata },
    run: { id: newId('run'), options, usage: noUsage },
    event: {
      type: 'message.user',
      data: { message_id: newId('msg'), text, parts: [{ type: 'text', text }] },
    },
  };
}

/** Records what the parent's history does not yet say of a child. */
function announce(run: RunContext, child: Child, input: string): void {
  const { call_id, agent, model, status, usage } = child;
  const ids = { call_id, child_run_id: child.run_id, child_session_id: child.session_id };
  const lacks = (type: 'child.started' | 'child.ended'): boolean =>
    !eventsOf(run, type).some(({ data }) => data.child_run_id === child.run_id);
  if (lacks('child.started')) run.record({ type: 'child.started', data: { ...ids, agent, model, input } });
  if (status === 'queued' || status === 'running' || status === 'waiting') return;
  if (lacks('child.ended'))
    run.record({ type: 'child.ended', data: { ...ids, status, usage: usage ?? noUsage } });
}

/** What a child needs from a person, its parent needs too. */
function waitsOf({ run_id, waiting_for }: Child): WaitReason[] {
  return [{ type: 'run', id: run_id }, ...waiting_for.filter(({ type }) => type !== 'run')];
}

function reportOf({ position, agent, status, output, error }: Child, patch?: string): string {
  return [`## Task ${position + 1} (${agent}): ${status}`, output ?? error?.message, patch]
    .filter(Boolean)
    .join('\n');
}
