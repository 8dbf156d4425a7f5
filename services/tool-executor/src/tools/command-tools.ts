import { TenonError, type ToolResult, truncate } from '@tenon/contracts';
import type { Ending } from '@tenon/sandbox';
import type { BackgroundCommand } from '../commands/background.ts';
import { LiveOutput, notesOn, shorten, withNotes } from '../commands/output.ts';
import type { ToolContext, WorkspaceTool } from './tool.ts';

const defaultTimeoutMs = { foreground: 30_000, background: 86_400_000 };

export const exec: WorkspaceTool<'exec'> = async ({ command, timeout_ms, background }, context) => {
  const { call, workspace, commands, signal, emit } = context;
  const timeoutMs = timeout_ms ?? defaultTimeoutMs[background ? 'background' : 'foreground'];
  const shell = { call, workspace, command, timeoutMs };
  signal.throwIfAborted();
  if (background) {
    const { id } = await commands.startInBackground(shell);
    return `Started ${id}. Use read_background and stop_background with that id.`;
  }

  const live = new LiveOutput(emit);
  let output = '';
  const { ended } = await commands.start({ ...shell, signal }, (text) => {
    output += text;
    live.add(text);
  });
  const ending = await ended;
  live.end();
  return {
    status: statusOf(ending, signal),
    output: withNotes(await fitForModel(output, context), notesOn(ending)) || '[No output.]',
  };
};

function statusOf({ reason, code }: Ending, signal: AbortSignal): ToolResult['status'] {
  if (reason === 'failed') return 'unknown';
  if (reason === 'stopped' && signal.aborted) return 'cancelled';
  return code === 0 ? 'ok' : 'error';
}

async function fitForModel(output: string, { workspace, call }: ToolContext): Promise<string> {
  if (shorten(output) === output) return output;
  const path = `.tenon/output/${call.call_id}.txt`;
  try {
    await using file = await workspace.openForWriting(path);
    await file.writeFile(output);
    return shorten(output, ` The whole output is in ${path}.`);
  } catch {
    // The command has run, and its result must not be lost to a folder that it broke.
    return shorten(output, ' The whole output could not be saved.');
  }
}

function findBackground(id: string, { commands, call }: ToolContext): BackgroundCommand {
  const found = commands.inBackground(call).find((command) => command.id === id);
  if (found) return found;
  throw new TenonError(
    'not_found',
    `This session has no background command "${id}". One is forgotten an hour after it ends, and ends if its executor restarts.`,
  );
}

export const readBackground: WorkspaceTool<'read_background'> = async ({ id, offset, wait_ms }, context) => {
  if (id !== undefined) return findBackground(id, context).read(offset, wait_ms, context.signal);
  const lines = context.commands
    .inBackground(context.call)
    .map((each) => `${each.id}: ${JSON.stringify(truncate(each.command, 200))} ${each.state}`);
  return shorten(lines.join('\n')) || 'This session has no background commands.';
};

export const stopBackground: WorkspaceTool<'stop_background'> = async ({ id }, context) => {
  const command = findBackground(id, context);
  await command.stop();
  return `${id}: ${command.state}`;
};
