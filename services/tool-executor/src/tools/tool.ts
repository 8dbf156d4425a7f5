import type { ToolDispatch, ToolResult, WorkspaceToolInput, WorkspaceToolName } from '@tenon/contracts';
import type { Commands } from '../commands/commands.ts';
import { maxOutput } from '../commands/output.ts';
import type { Workspace } from '../workspaces/workspace.ts';

export interface ToolContext {
  call: ToolDispatch;
  workspace: Workspace;
  commands: Commands;
  signal: AbortSignal;
  /** Shows output to the user while the call runs. */
  emit(this: void, text: string): void;
}

/** Text stands for a result with status `ok`. A TenonError or a file system error becomes one with `error`. */
export type WorkspaceTool<Name extends WorkspaceToolName> = (
  input: WorkspaceToolInput<Name>,
  context: ToolContext,
) => Promise<string | ToolResult>;

/** Joins lines until the limit, and says so if some were left out. */
export async function collectLines(lines: AsyncIterable<string>, whenEmpty: string): Promise<string> {
  let text = '';
  for await (const line of lines) {
    if (text.length + line.length > maxOutput) return `${text}[There is more. Narrow the request to see it.]`;
    text += `${line}\n`;
  }
  return text.trimEnd() || whenEmpty;
}
