import { getSystemErrorMessage } from 'node:util';
import {
  TenonError,
  type ToolResult,
  validate,
  type WorkspaceToolName,
  workspaceTools,
} from '@tenon/contracts';
import { exec, readBackground, stopBackground } from './command-tools.ts';
import { editFile, readFile, writeFile } from './file-tools.ts';
import { listFiles, searchFiles } from './search-tools.ts';
import type { ToolContext, WorkspaceTool } from './tool.ts';

const implementations: { [Name in WorkspaceToolName]: WorkspaceTool<Name> } = {
  read_file: readFile,
  write_file: writeFile,
  edit_file: editFile,
  list_files: listFiles,
  search_files: searchFiles,
  exec,
  read_background: readBackground,
  stop_background: stopBackground,
};

export async function runWorkspaceTool(context: ToolContext): Promise<ToolResult> {
  const { name, input } = context.call;
  try {
    const result = await implementations[name](
      validate(workspaceTools[name].input, input, 'input') as never,
      context,
    );
    return typeof result === 'string' ? { status: 'ok', output: result } : result;
  } catch (error) {
    if (error instanceof TenonError && error.code === 'unavailable') throw error;
    if (error instanceof TenonError)
      return { status: error.code === 'cancelled' ? 'cancelled' : 'error', output: error.message };
    const { errno } = error as NodeJS.ErrnoException;
    if (errno === undefined) throw error;
    // Node's own message would show the path on the volume.
    return {
      status: 'error',
      output: `${JSON.stringify(input.path ?? '.')}: ${getSystemErrorMessage(errno)}`,
    };
  }
}
