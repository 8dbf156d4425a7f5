import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { TenonClient } from '@tenon/client';
import {
  cancelTask,
  createTask,
  downloadFile,
  getTask,
  getTaskCapabilities,
  Id,
  messageOf,
  Name,
  NewTask,
  type Task,
  validate,
  WaitSeconds,
} from '@tenon/contracts';
import { z } from 'zod';
import { save } from '../client/save.ts';
import { homeFolder } from '../home.ts';
import { directoryOption, withUpload } from '../tasks/with-upload.ts';
import { chooseFolder, type Roots } from './roots.ts';

const ForProject = z.object({ project: Name.optional() });
const Submission = NewTask.extend({
  ...ForProject.shape,
  workspace: z.string().optional(),
  source: NewTask.shape.source.optional(),
});
const ByTask = z.object({ task_id: Id, wait_seconds: WaitSeconds.default(20) });

export interface LocalClient {
  tenon: TenonClient;
  project?: string;
  /** Asked each time, so that a change needs no notice. */
  roots(): Promise<Roots>;
}

/** The task tools that need this machine's disk: for the project that goes up, and the patch that comes back. */
const tools = {
  async get_capabilities(client: LocalClient, given: unknown): Promise<object> {
    const { project = client.project } = validate(ForProject, given, 'arguments');
    const workspace = await client.roots().then(
      (found) => ({ ...found, default: found.roots.length === 1 ? found.roots[0] : null, error: null }),
      (error: unknown) => ({ roots: [], source: null, default: null, error: messageOf(error) }),
    );
    return { ...(await client.tenon.call(getTaskCapabilities, { query: { project } })), workspace };
  },

  async submit_task(client: LocalClient, given: unknown): Promise<Task> {
    const { workspace, source, project = client.project, ...task } = validate(Submission, given, 'arguments');
    const submit = (from: NewTask['source']): Promise<Task> =>
      client.tenon.call(createTask, { body: { ...task, project, source: from } });
    const submitted = source
      ? await submit(source)
      : await withUpload(client.tenon, chooseFolder(await client.roots(), workspace), submit);
    return withLocalPatch(client.tenon, submitted);
  },

  async get_task({ tenon }: LocalClient, given: unknown): Promise<Task> {
    const { task_id: id, wait_seconds: wait } = validate(ByTask, given, 'arguments');
    return withLocalPatch(tenon, await tenon.call(getTask, { params: { id }, query: { wait } }));
  },

  async cancel_task({ tenon }: LocalClient, given: unknown): Promise<Task> {
    const { task_id: id } = validate(ByTask, given, 'arguments');
    return withLocalPatch(tenon, await tenon.call(cancelTask, { params: { id } }));
  },
};

type LocalToolName = keyof typeof tools;

export function isLocalTool(name: unknown): name is LocalToolName {
  return typeof name === 'string' && Object.hasOwn(tools, name);
}

/** The result has the form that /mcp gives it. */
export async function callLocally(
  client: LocalClient,
  name: LocalToolName,
  given: unknown = {},
): Promise<object> {
  try {
    return { content: [{ type: 'text', text: JSON.stringify(await tools[name](client, given)) }] };
  } catch (error) {
    return { isError: true, content: [{ type: 'text', text: JSON.stringify({ error: messageOf(error) }) }] };
  }
}

/** `artifacts.patch` becomes a file that `git apply` can take. */
async function withLocalPatch(tenon: TenonClient, task: Task): Promise<Task> {
  if (!task.patch_file_id) return task;
  const folder = join(homeFolder(), 'tasks', validate(Name, task.task_id, 'task_id'));
  const patch = join(folder, 'changes.patch');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(patch))
    await save(await tenon.send(downloadFile, { params: { id: task.patch_file_id } }), patch);

  const option = directoryOption(task);
  const hints = option ? [`Apply the patch at the top of the repository, with ${option}`] : [];
  return { ...task, artifacts: { ...task.artifacts, patch }, warnings: [...task.warnings, ...hints] };
}
