import { Injectable } from '@nestjs/common';
import { type Document, functionTools, type FunctionToolSpec, TenonError } from '@tenon/contracts';
import type { Feature, Setup } from '../loop/feature.ts';
import type { RunContext } from '../loop/run.ts';
import type { Tool, ToolCall, ToolOutcome } from '../loop/tool.ts';
import { JsonSchemas } from '../structured/json-schemas.ts';
import { BackendCalls } from './backend-calls.ts';
import { ClientCalls } from './client-calls.ts';

const defaultClientSeconds = 600;

/** Offers the tenant's own functions as tools. */
@Injectable()
export class FunctionTools implements Feature {
  private readonly schemas = new WeakMap<Tool, FunctionToolSpec['input_schema']>();

  constructor(
    private readonly backend: BackendCalls,
    private readonly client: ClientCalls,
    private readonly validator: JsonSchemas,
  ) {}

  beforeRun(run: RunContext, setup: Setup): void {
    // No client follows a scheduled run or a child.
    const hasClient = !run.options.unattended && !run.options.parent;
    for (const spec of run.config.all(functionTools).values()) {
      // A release may add a built-in tool of the same name, and a model cannot be given both.
      const isTaken = setup.tools.some(({ definition }) => definition.name === spec.name);
      if (!isTaken && (spec.url || hasClient)) setup.tools.push(this.toTool(spec));
    }
  }

  /** Before the permissions, so that nobody is asked to approve a call that cannot be made. */
  async beforeTool(run: RunContext, call: ToolCall, tool: Tool): Promise<undefined> {
    const schema = this.schemas.get(tool);
    if (schema) await this.check(schema, call, run);
  }

  private toTool(spec: Document<FunctionToolSpec>): Tool {
    const { name, description, input_schema, effect, url, timeout_seconds } = spec;
    const { $schema: _dialect, ...parameters } = input_schema;
    const ask = (call: ToolCall, run: RunContext): Promise<ToolOutcome> =>
      this.client.ask(call, run, timeout_seconds ?? defaultClientSeconds);
    const tool: Tool = {
      definition: { name, description, parameters },
      effect,
      // A tenant's schema is applied in another thread, which this cannot wait for.
      check: () => {},
      run: async (call, run) => {
        // Again, since an approver may have edited the input.
        await this.check(input_schema, call, run);
        return url ? this.backend.post(url, spec, call, run) : ask(call, run);
      },
      recover: url ? undefined : ask,
    };
    this.schemas.set(tool, input_schema);
    return tool;
  }

  private async check(
    schema: FunctionToolSpec['input_schema'],
    { input }: ToolCall,
    run: RunContext,
  ): Promise<void> {
    const faults = await this.validator.faults(run.scope.tenant, schema, input, 'input');
    if (faults.length > 0)
      throw new TenonError(
        'invalid_request',
        `The input does not fit the function’s schema: ${faults.join('; ')}`,
      );
  }
}
