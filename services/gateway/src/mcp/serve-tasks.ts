import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import {
  ArtifactName,
  ArtifactRange,
  cancelTask,
  createTask,
  emptyRequest,
  getTask,
  getTaskCapabilities,
  Id,
  Name,
  NewTask,
  readTaskArtifact,
  validate,
  WaitSeconds,
} from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import { z } from 'zod';
import type { Serving } from './serving.ts';

interface TaskTool {
  description: string;
  input: z.ZodType;
  readOnly: boolean;
  run(serving: Serving, given: unknown): Promise<object>;
}

function tool<Schema extends z.ZodType>(
  spec: { description: string; input: Schema; readOnly: boolean },
  run: (serving: Serving, input: z.output<Schema>) => Promise<object>,
): TaskTool {
  return { ...spec, run: (serving, given) => run(serving, validate(spec.input, given, 'arguments')) };
}

const ByTask = z.object({ task_id: Id });
const project = Name.optional().describe('Whose checks apply. Leave it out for this connection’s.');

const tools: Record<string, TaskTool> = {
  get_capabilities: tool(
    {
      description:
        'Learn the model, workspace, checks and limits of coding tasks. Call it before submit_task.',
      input: z.object({ project }),
      readOnly: true,
    },
    async ({ visit: { caller, view }, bus }, input) => {
      const query = { project: input.project ?? view.project };
      return {
        ...(await bus.call(getTaskCapabilities, { ...emptyRequest, caller, query })),
        workspace: {
          roots: [view.workspace],
          source: 'named_workspace',
          default: view.workspace,
          error: null,
        },
      };
    },
  ),
  submit_task: tool(
    {
      description:
        'Give a bounded coding task to a worker, which edits a copy of the project and returns a checked patch. Answers at once with a task_id for get_task. The worker sees nothing of this conversation.',
      input: NewTask.extend({
        workspace: z.string().optional().describe('Needed only if get_capabilities shows no default.'),
        source: NewTask.shape.source.optional().describe('Instead of a workspace.'),
        project,
      }),
      readOnly: false,
    },
    ({ visit: { caller, view }, bus }, { workspace = view.workspace, source, ...task }) => {
      const body = {
        ...task,
        project: task.project ?? view.project,
        source: source ?? { workspace: validate(Name, workspace, 'workspace') },
      };
      return bus.call(createTask, { ...emptyRequest, caller, body: NewTask.parse(body) });
    },
  ),
  get_task: tool(
    {
      description:
        'Wait for a coding task and read its state. ready_for_review means only that the checks passed: review the patch before you apply it.',
      input: ByTask.extend({ wait_seconds: WaitSeconds.default(20) }),
      readOnly: true,
    },
    ({ visit: { caller, signal }, bus }, { task_id: id, wait_seconds: wait }) =>
      bus.call(getTask, { ...emptyRequest, caller, params: { id }, query: { wait } }, { signal }),
  ),
  read_artifact: tool(
    {
      description:
        'Read a page of a task’s patch (once it has ended), its checks’ output or its worker’s events.',
      input: ByTask.extend({ artifact: ArtifactName, ...ArtifactRange.shape }),
      readOnly: true,
    },
    ({ visit: { caller }, bus }, { task_id: id, artifact: name, ...range }) =>
      bus.call(readTaskArtifact, { ...emptyRequest, caller, params: { id }, query: { name, ...range } }),
  ),
  cancel_task: tool(
    {
      description: 'Ask a coding task to stop. get_task then shows when it has, and the patch so far.',
      input: ByTask,
      readOnly: false,
    },
    ({ visit: { caller }, bus }, { task_id: id }) =>
      bus.call(cancelTask, { ...emptyRequest, caller, params: { id } }),
  ),
};

export const taskToolList: Tool[] = Object.entries(tools).map(([name, { description, input, readOnly }]) => ({
  name,
  description,
  inputSchema: z.toJSONSchema(input, { io: 'input' }) as Tool['inputSchema'],
  annotations: { readOnlyHint: readOnly },
}));

/** Undefined for any other tool. A result is JSON in one text block, and so is a failure. */
export async function callTaskTool(
  serving: Serving,
  name: string,
  given: unknown = {},
): Promise<CallToolResult | undefined> {
  if (serving.visit.view.server || !Object.hasOwn(tools, name)) return undefined;
  try {
    return { content: [{ type: 'text', text: JSON.stringify(await tools[name]?.run(serving, given)) }] };
  } catch (error) {
    return {
      isError: true,
      content: [{ type: 'text', text: JSON.stringify({ error: toFailure(error).message }) }],
    };
  }
}
