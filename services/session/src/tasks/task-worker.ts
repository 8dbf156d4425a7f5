import { Injectable } from '@nestjs/common';
import { isAllowedPath, runTool, taskTools, TenonError, type ToolResult } from '@tenon/contracts';
import type { Feature, Setup, Verdict } from '../loop/feature.ts';
import type { RunContext } from '../loop/run.ts';
import { defineTool, type Tool, type ToolCall } from '../loop/tool.ts';
import { workspacePath } from '../permissions/policy/action.ts';
import { type OpenTask, TaskCopies } from './task-copies.ts';
import { Verifier } from './verifier.ts';

const editors = new Set(['write_file', 'edit_file', 'delete_file']);

const briefing = `You are the worker of a coding task. The workspace holds a copy of the project, and your changes to it become a patch for someone to review.
Read the code before you change it, and change no more than the task needs. Nobody can answer a question or approve a call.
When you stop, the task's checks are run on the patch. Files that git ignores are no part of it. Never weaken a test to make it pass.
End with a short account of what you changed, and of anything that you could not do.`;

/** Makes a run part of a coding task: an attempt by its worker, or the verification that follows one. */
@Injectable()
export class TaskWorker implements Feature {
  private readonly preparing = new WeakMap<RunContext, Promise<void>>();

  constructor(
    private readonly copies: TaskCopies,
    private readonly verifier: Verifier,
  ) {}

  async beforeRun(run: RunContext, setup: Setup): Promise<void> {
    if (!run.options.task) return;
    const task = await this.copies.open(run, run.options.task);
    if (run.kind === 'tool') return void setup.tools.push(this.verification(task));

    // The model's first call needs no file, so the copy is made meanwhile. A failure is met at the next point.
    const preparing = this.copies.prepare(run, task).catch(asFailureOfSource);
    preparing.catch(() => {});
    this.preparing.set(run, preparing);
    setup.system.push(briefing);
    setup.tools = [...setup.tools, this.deletion(task)].map((tool) =>
      editors.has(tool.definition.name) ? { ...tool, harmless: true } : tool,
    );
    if (task.order.checks.length > 0) setup.tools.push(this.check(task));
  }

  beforeModel(run: RunContext): Promise<void> | undefined {
    const preparing = this.preparing.get(run);
    return preparing && run.history.some(({ type }) => type === 'message.assistant') ? preparing : undefined;
  }

  /** Only spares the worker a wasted attempt: a command can write anywhere, and the patch is what is judged. */
  async beforeTool(run: RunContext, { name, input }: ToolCall): Promise<Verdict | undefined> {
    if (!run.options.task) return undefined;
    await this.preparing.get(run);
    const { allowed_paths } = run.options.task;
    if (!editors.has(name) || isAllowedPath(allowed_paths, workspacePath(String(input.path))))
      return undefined;
    return {
      result: { status: 'denied', output: `This task may change only: ${allowed_paths.join(', ')}.` },
    };
  }

  beforeStop(run: RunContext): Promise<boolean> | undefined {
    return this.preparing.get(run)?.then(() => false);
  }

  private deletion(task: OpenTask): Tool {
    const tool = defineTool('delete_file', taskTools.delete_file, {
      run: async ({ call_id, input }, run) => {
        const { tenant, workspace } = task.copies;
        const command = `rm -v -- '${workspacePath(input.path).replaceAll("'", String.raw`'\''`)}'`;
        const call = { session: run.session.id, call_id, name: 'exec', input: { command } } as const;
        return this.copies.call(run, task, runTool, { tenant, workspace, ...call });
      },
    });
    return { ...tool, judgedAs: (input) => ({ name: 'write_file', input }) };
  }

  private check(task: OpenTask): Tool {
    return defineTool('run_check', taskTools.run_check, {
      run: async ({ input: { name } }, run): Promise<ToolResult> => {
        const { checks } = task.order;
        if (!checks.includes(name))
          return { status: 'error', output: `The task’s checks are: ${checks.join(', ')}.` };
        const { base64 } = await this.verifier.patch(run, task);
        const [result] = await this.verifier.check(run, task, base64, [name]);
        return { status: result?.passed ? 'ok' : 'error', output: result?.output || '[No output.]' };
      },
    });
  }

  private verification(task: OpenTask): Tool {
    const tool = defineTool('verify_task', taskTools.verify_task, {
      run: async ({ input }, run) => ({
        status: 'ok',
        output: JSON.stringify(await this.verifier.verify(run, task, input.check)),
      }),
    });
    return { ...tool, given: true, harmless: true };
  }
}

/** The scheduler tells a source that cannot be had from a worker's own failure by this code. */
function asFailureOfSource(error: unknown): never {
  const lasting = error instanceof TenonError && !['unavailable', 'cancelled'].includes(error.code);
  throw lasting ? new TenonError('tool_failed', error.message) : error;
}
