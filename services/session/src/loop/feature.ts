import type { ModelAnswer, Prompt, TenonError, ToolResult, WaitReason } from '@tenon/contracts';
import type { AuditNote, Completion, Outcome, RunContext } from './run.ts';
import type { Tool, ToolCall } from './tool.ts';

/** What the model is given for the whole run. Any change to it starts a new epoch. */
export interface Setup {
  /** Sections of the system prompt. Nothing that changes from turn to turn belongs here. */
  system: string[];
  /** Offered tools. The agent gets those that its `tools` list names. */
  tools: Tool[];
  /** What keeps the next request within the model's window, in tokens. Set before each model call. */
  fit?: { caps: { result: number; round: number }; maxOutput?: number };
}

/** Answer the call without running it, park the run, or let the call go on with other input. `audit` is written if it starts. */
export type Verdict =
  | { result: ToolResult }
  | { wait: WaitReason }
  | { input: ToolCall['input']; audit?: AuditNote };

type Maybe<T> = T | undefined | Promise<T | undefined>;

/**
 * The points at which a feature attaches to the loop. A run can stop and resume on any replica between
 * any two of them, so whatever a feature must remember goes in an event or a row.
 */
export interface Feature {
  /** Each time a worker takes up the run. */
  beforeRun?(run: RunContext, setup: Setup): Maybe<void>;
  /** Does the work of a run that is not a turn of the conversation, such as a compaction on request. */
  perform?(run: RunContext, setup: Setup): Maybe<Outcome>;
  /** Before the prompt is built from the history. To tell the model something, record `context.added`. */
  beforeModel?(run: RunContext, setup: Setup): Maybe<void>;
  /** True if it has mended the cause, so that the model should be called again. */
  onModelError?(run: RunContext, error: TenonError, prompt: Prompt): Maybe<boolean>;
  /** Before a call starts, and again each time the run resumes while it has not. */
  beforeTool?(run: RunContext, call: ToolCall, tool: Tool): Maybe<Verdict>;
  /** May replace the result. */
  afterTool?(run: RunContext, call: ToolCall, result: ToolResult): Maybe<ToolResult>;
  /** True if the run should go on. Record `context.added` to tell the model why. */
  beforeStop?(run: RunContext, answer: ModelAnswer): Maybe<boolean>;
  /** May replace what the run completes with, once no feature has it go on. */
  conclude?(run: RunContext, completion: Completion): Completion | undefined;
}
