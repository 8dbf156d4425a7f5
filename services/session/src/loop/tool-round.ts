import { cleanJson, type NewEvent, TenonError, type ToolResult, type WaitReason } from '@tenon/contracts';
import { inSpan } from '@tenon/runtime';
import type { Feature } from './feature.ts';
import { type OpenCall, openCalls } from './history.ts';
import type { AuditNote, RulesVersion, RunContext } from './run.ts';
import type { Tool, ToolCall, ToolOutcome } from './tool.ts';

interface Cleared {
  call: OpenCall;
  tool: Tool;
  audit: AuditNote[];
}

const interrupted: ToolResult = {
  status: 'unknown',
  output: 'This call was interrupted after it started, so its outcome is unknown.',
};

/** Takes the last answer's tool calls as far as they can go. Neighbouring reads run together, the rest in order. */
export class ToolRound {
  private waitingFor: WaitReason[] = [];

  constructor(
    private readonly run: RunContext,
    private readonly tools: readonly Tool[],
    private readonly features: readonly Feature[],
  ) {}

  /** Returns what the calls that are still open wait for. */
  async play(): Promise<WaitReason[]> {
    while (!(await this.playBy(this.run.rulesVersion))) this.waitingFor = [];
    return this.waitingFor;
  }

  /** False if the rules changed meanwhile, so that the calls that have not started must be judged again. */
  private async playBy(rules: RulesVersion): Promise<boolean> {
    const reads: Cleared[] = [];
    for (const call of openCalls(this.run)) {
      const cleared = await this.clear(call).catch((error: unknown) => this.toResult(error));
      if (!('tool' in cleared)) await this.settle(call, cleared);
      else if (cleared.tool.effect === 'read') reads.push(cleared);
      else if (!(await this.execute(reads.splice(0), rules)) || !(await this.execute([cleared], rules)))
        return false;
    }
    return this.execute(reads, rules);
  }

  private async clear(call: OpenCall): Promise<Cleared | ToolOutcome> {
    if (call.malformed) return { status: 'error', output: call.malformed.reason };
    const tool = this.tools.find(({ definition }) => definition.name === call.name);
    if (call.started) return tool ? { call, tool, audit: [] } : interrupted;
    if (!tool) return { status: 'error', output: `There is no tool named "${call.name}".` };

    tool.check(call.input);
    const audit: AuditNote[] = [];
    for (const feature of this.features) {
      const verdict = await feature.beforeTool?.(this.run, call, tool);
      if (!verdict) continue;
      if (!('input' in verdict)) return 'result' in verdict ? verdict.result : verdict;
      call = { ...call, input: verdict.input };
      if (verdict.audit) audit.push(verdict.audit);
    }
    return { call, tool, audit };
  }

  private async execute(batch: Cleared[], rules: RulesVersion): Promise<boolean> {
    if (batch.length === 0) return true;
    this.run.signal.throwIfAborted();
    const events = batch.flatMap(({ call: { call_id, name, input, started } }): NewEvent[] =>
      started ? [] : [{ type: 'tool.started', data: { call_id, name, input } }],
    );
    // The ledger says "started" before anything can happen, and a worker that lost its lease stops here.
    if (!(await this.run.start({ events, audit: batch.flatMap(({ audit }) => audit), rules }))) return false;
    const calls = batch.map(async (cleared) => {
      await this.settle(
        cleared.call,
        await this.invoke(cleared).catch((error: unknown) => this.toResult(error)),
      );
    });
    await Promise.allSettled(calls);
    await Promise.all(calls);
    return true;
  }

  private invoke({ call, tool }: Cleared): Promise<ToolOutcome> {
    const attributes = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': call.name,
      'gen_ai.tool.call.id': call.call_id,
    };
    return inSpan(`execute_tool ${call.name}`, { attributes }, async () => {
      if (!call.started || tool.effect !== 'effect') return tool.run(call, this.run);
      return tool.recover?.(call, this.run) ?? interrupted;
    });
  }

  private async settle(call: ToolCall, outcome: ToolOutcome): Promise<void> {
    if ('wait' in outcome) {
      this.waitingFor.push(...[outcome.wait].flat());
      return;
    }
    let result = outcome;
    for (const feature of this.features)
      result = (await feature.afterTool?.(this.run, call, result)) ?? result;
    this.run.record({
      type: 'tool.completed',
      data: cleanJson({ call_id: call.call_id, name: call.name, ...result }),
    });
  }

  /** An expected failure is for the model to read. An outage is not: the call may yet have its result. */
  private toResult(error: unknown): ToolResult {
    this.run.signal.throwIfAborted();
    if (!(error instanceof TenonError) || error.code === 'unavailable' || error.code === 'internal')
      throw error;
    return { status: 'error', output: error.message };
  }
}
