import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  ByName,
  ChatTarget,
  deleteSchedule,
  describeOwner,
  editSchedule,
  getSchedule,
  listOccurrences,
  listSchedules,
  type Schedule,
  type ScheduleEdit,
  type ScheduleScope,
  schedulingTools,
  type ToolResult,
  truncate,
  validate,
} from '@tenon/contracts';
import type { Feature, Setup } from '../loop/feature.ts';
import type { RunContext } from '../loop/run.ts';
import { defineTool, type Tool } from '../loop/tool.ts';

const { schedule_create, schedule_update, schedule_list, schedule_delete } = schedulingTools;

export function jsonResult(value: object): ToolResult {
  return { status: 'ok', output: JSON.stringify(value) };
}

/** Lets a user make, change and list schedules by asking. They belong to the owner of the session. */
@Injectable()
export class ScheduleTools implements Feature {
  private readonly tools: Tool[] = [
    defineTool('schedule_create', schedule_create, {
      run: ({ input }, run) => this.edit(run, 'create', input),
    }),
    defineTool('schedule_update', schedule_update, {
      run: ({ input }, run) => this.edit(run, 'update', input),
    }),
    defineTool('schedule_list', schedule_list, {
      run: ({ input }, run) => (input.name ? this.read(run, input.name) : this.list(run, input.cursor)),
    }),
    defineTool('schedule_delete', schedule_delete, {
      run: async ({ input }, run) => {
        await this.bus.call(deleteSchedule, requestFor(run, input.name));
        return { status: 'ok', output: `Deleted the schedule "${input.name}".` };
      },
    }),
  ];

  constructor(private readonly bus: Bus) {}

  beforeRun(_run: RunContext, setup: Setup): void {
    setup.tools.push(...this.tools);
  }

  private async edit(
    run: RunContext,
    action: ScheduleEdit['action'],
    { name, ...changes }: ScheduleEdit['changes'] & { name: string },
  ): Promise<ToolResult> {
    // What is asked for in a chat is answered there.
    const deliver = ChatTarget.safeParse((run.session.metadata as { deliver?: unknown }).deliver).data;
    const asked = action === 'create' && deliver ? { ...changes, deliver } : changes;
    const edit = { ...requestFor(run, name), action, agent: run.agent.name, changes: asked };
    return jsonResult(brief(await this.bus.call(editSchedule, edit)));
  }

  private async list(run: RunContext, cursor?: string): Promise<ToolResult> {
    const query = { ...scopeFor(run), limit: 50, cursor };
    const page = await this.bus.call(listSchedules, {
      caller: run.caller,
      params: undefined,
      query,
      body: undefined,
    });
    return jsonResult({ now: new Date(), schedules: page.data.map(brief), next_cursor: page.next_cursor });
  }

  private async read(run: RunContext, name: string): Promise<ToolResult> {
    const request = requestFor(run, name);
    const schedule = await this.bus.call(getSchedule, request);
    const { data } = await this.bus.call(listOccurrences, {
      ...request,
      query: { ...request.query, limit: 5 },
    });
    const latest = data.map(({ planned_at, status, output, error }) => ({
      planned_at,
      status,
      result: truncate(output ?? error?.message ?? '', 2000),
    }));
    return jsonResult({ ...brief(schedule), input: schedule.input, latest });
  }
}

function scopeFor({ session }: RunContext): ScheduleScope {
  return { group: describeOwner(session.owner).group ?? undefined };
}

function requestFor(
  run: RunContext,
  name: string,
): Pick<ScheduleEdit, 'caller' | 'params' | 'query'> & { body: undefined } {
  return {
    caller: run.caller,
    params: validate(ByName, { name }, 'input'),
    query: scopeFor(run),
    body: undefined,
  };
}

/** Without the `deliver` target, whose URL may hold a token. */
function brief(schedule: Schedule): object {
  const { name, cron, every, at, timezone, agent, workflow, input, enabled, paused_reason, next_runs } =
    schedule;
  const text = typeof input === 'string' ? truncate(input, 200) : undefined;
  return { name, cron, every, at, timezone, agent, workflow, input: text, enabled, paused_reason, next_runs };
}
