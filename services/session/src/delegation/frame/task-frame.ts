import { Injectable } from '@nestjs/common';
import { featureOptions, TenonError, type TodoInput, todoTool, type ToolResult } from '@tenon/contracts';
import type { Feature, Setup } from '../../loop/feature.ts';
import { eventsOf, standing } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { defineTool, type Tool, type ToolCall } from '../../loop/tool.ts';
import { describeFrame, frameOf, withRequest, withTodo } from './frame.ts';

/** Keeps what the user wants in view: from the run's request, and through the tool `todo`. */
@Injectable()
export class TaskFrame implements Feature {
  private readonly tool: Tool = {
    ...defineTool('todo', todoTool, { run: async (call, run) => update(call, run) }),
    harmless: true,
  };

  /** Items that the request names or takes up again could never be ticked without the tool, so it is then given to any agent. */
  beforeRun(run: RunContext, setup: Setup): void {
    const asked = run.options.frame;
    const takesUpItems = asked?.goal && withRequest(frameOf(run.history), asked).items.length > 0;
    if (asked?.acceptance?.length || takesUpItems) setup.tools.push({ ...this.tool, given: true });
    else if (featureOptions(run.agent, 'frame')) setup.tools.push(this.tool);
  }

  beforeModel(run: RunContext): undefined {
    if (!run.options.frame || eventsOf(run, 'frame.updated').length > 0) return;
    const frame = withRequest(frameOf(run.history), run.options.frame);
    run.record({ type: 'frame.updated', data: { frame } });
    const text = describeFrame(frame) || 'The task frame is now empty.';
    run.record({ type: 'context.added', data: { source: 'frame', text } });
  }
}

function update({ call_id, input }: ToolCall<TodoInput>, run: RunContext): ToolResult {
  const asked = run.options.frame?.goal;
  if (asked && (input.goal ?? asked) !== asked)
    throw new TenonError('invalid_request', 'goal: the user has set this run’s goal. Leave it out.');
  if (!eventsOf(run, 'frame.updated').some(({ data }) => data.call_id === call_id)) {
    const { events, compacted } = standing(run.history);
    const said = events.flatMap((event) => (event.type === 'message.user' ? event.data.text : []));
    const frame = withTodo(frameOf(run.history), input, [...said, compacted?.request ?? '']);
    run.record({ type: 'frame.updated', data: { frame, call_id } });
  }
  return { status: 'ok', output: describeFrame(frameOf(run.history)) || 'The frame is empty.' };
}
