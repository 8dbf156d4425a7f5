import {
  type ToolDefinition,
  type ToolEffect,
  type ToolResult,
  type ToolSpec,
  validate,
  type WaitReason,
} from '@tenon/contracts';
import { z } from 'zod';
import type { RunContext } from './run.ts';

export interface ToolCall<Input = Record<string, unknown>> {
  call_id: string;
  name: string;
  input: Input;
}

/** A tool that waits for something parks the run, and is asked through `recover` when that resumes. */
export type ToolOutcome = ToolResult | { wait: WaitReason | WaitReason[] };

export interface Tool {
  definition: ToolDefinition;
  effect: ToolEffect;
  /** Its feature has matched the agent's list itself, by a real name that the model may not be shown. */
  given?: boolean;
  /** Asks a person in every permission mode. */
  alwaysAsks?: boolean;
  /** Permitted like a read, since it changes only the session's own state. */
  harmless?: boolean;
  /** For a wrapper: the real call, which is what permission rules judge. */
  judgedAs?(input: ToolCall['input']): {
    name: string;
    input: ToolCall['input'];
    effect?: ToolEffect;
    alwaysAsks?: boolean;
  };
  /** Throws a TenonError that names the field at fault. */
  check(input: ToolCall['input']): void;
  /** A thrown TenonError becomes a result with status `error`. */
  run(call: ToolCall, run: RunContext): Promise<ToolOutcome>;
  /** What became of a call with effects that had started. Without this, its outcome is unknown. */
  recover?(call: ToolCall, run: RunContext): Promise<ToolOutcome>;
}

interface Implementation<Input> {
  run(call: ToolCall<Input>, run: RunContext): Promise<ToolOutcome>;
  recover?: Tool['recover'];
}

export function defineTool<Input>(
  name: string,
  spec: ToolSpec<Input>,
  implementation: Implementation<Input>,
): Tool {
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(spec.input, { io: 'input' });
  return {
    definition: { name, description: spec.description, parameters },
    effect: spec.effect,
    check: (input) => void validate(spec.input, input, 'input'),
    run: (call, run) =>
      implementation.run({ ...call, input: validate(spec.input, call.input, 'input') }, run),
    recover: implementation.recover,
  };
}
