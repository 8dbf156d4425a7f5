import { type StoredEvent, ToolResult, workspaceTools } from '@tenon/contracts';
import { counter } from '@tenon/runtime';

const runs = counter('tenon_runs_ended', 'Runs that ended, by status and error code');
const toolCalls = counter('tenon_tool_calls', 'Tool calls that ended, by tool and status');

// Prometheus sees no increase in a series' first sample, and the alerts are about rare events.
runs.add(0, { status: 'failed', error: 'internal' });
for (const tool of [...Object.keys(workspaceTools), 'mcp', 'other'])
  for (const status of ToolResult.shape.status.options) toolCalls.add(0, { tool, status });

export function countEvent(event: StoredEvent): void {
  if (event.type === 'run.completed') runs.add(1, { status: 'completed' });
  if (event.type === 'run.cancelled') runs.add(1, { status: 'cancelled' });
  if (event.type === 'run.failed') runs.add(1, { status: 'failed', error: event.data.error.code });
  if (event.type === 'tool.completed')
    toolCalls.add(1, { tool: labelOf(event.data.name), status: event.data.status });
}

/** A model can call any name at all. */
function labelOf(tool: string): string {
  if (Object.hasOwn(workspaceTools, tool)) return tool;
  return tool.startsWith('mcp__') ? 'mcp' : 'other';
}
