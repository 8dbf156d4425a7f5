import { existsSync, realpathSync } from 'node:fs';
import {
  ArtifactName,
  cancelTask,
  createTask,
  downloadFile,
  getTask,
  listTasks,
  newId,
  notFound,
  readTaskArtifact,
  type Task,
  type TaskSource,
  TenonError,
} from '@tenon/contracts';
import { Argument, type Command, Option } from 'commander';
import { collect, withLimit } from '../client/arguments.ts';
import { call, connect, listAll } from '../client/connect.ts';
import { print, printTable, shortTime, tell } from '../client/output.ts';
import { save } from '../client/save.ts';
import { exitCode } from '../exit-codes.ts';
import { localProjectName } from '../init/project-file.ts';
import { globalOptions } from '../program.ts';
import { directoryOption, withUpload } from '../tasks/with-upload.ts';

interface SubmitOptions {
  accept: string[];
  allow?: string[];
  check?: string[];
  project?: string;
  requestId?: string;
  folder: string;
  workspace?: string;
  git?: string;
  ref?: string;
  wait?: boolean;
}

export function define(command: Command): void {
  command
    .command('submit')
    .description('give a task to a worker; the source is this folder, unless another is named')
    .argument('<task...>')
    .requiredOption('--accept <text>', 'what must be true afterwards; may be repeated', collect)
    .option('--allow <path>', 'a file or folder that may change; may be repeated', collect)
    .option('--check <name>', 'run this check beside the default ones; may be repeated', collect)
    .option('--project <name>', 'whose checks apply; by default, that of `tenon init`')
    .option('--request-id <id>', 'makes it safe to repeat the command')
    .addOption(
      new Option('--folder <path>', 'upload this folder').default('.').conflicts(['workspace', 'git']),
    )
    .addOption(new Option('--workspace <name>', 'work on a named workspace').conflicts('git'))
    .option('--git <url>', 'work on a repository')
    .option('--ref <ref>', 'its branch, tag or commit')
    .option('--wait', 'wait for the end, and exit with 1 unless it is ready for review')
    .action((words: string[], options: SubmitOptions) => submit(words.join(' '), options));
  withLimit(command.command('list').description('list the tasks'), 20).action(
    async ({ limit }: { limit: number }) =>
      printTable(await listAll(listTasks, {}, { most: limit }), {
        id: (task) => task.task_id,
        status: (task) => task.status,
        created: (task) => shortTime(task.created_at),
        task: (task) => task.task,
      }),
  );
  const onTask = (name: string, description: string): Command =>
    command.command(name).description(description).argument('<id>');
  onTask('show', 'show how a task stands')
    .option('--wait', 'wait for the end, and exit with 1 unless it is ready for review')
    .action(async (id: string, { wait }: { wait?: boolean }) =>
      show(await call(getTask, { params: { id } }), wait),
    );
  onTask('patch', 'write its patch, for git apply')
    .option('-o, --output <file>', 'a file instead of standard output', '-')
    .action((id: string, { output }: { output: string }) => savePatch(id, output));
  onTask('read', 'print its patch, its checks’ output or its worker’s events')
    .addArgument(new Argument('<artifact>').choices(ArtifactName.options))
    .action(read);
  onTask('cancel', 'stop a task, and keep its patch so far').action(async (id: string) =>
    show(await call(cancelTask, { params: { id } })),
  );
}

async function submit(task: string, options: SubmitOptions): Promise<void> {
  const { workspace, git, ref = 'HEAD', folder } = options;
  if (options.ref && !git) throw new TenonError('invalid_request', '--ref needs --git.');
  if (!existsSync(folder)) notFound('folder', folder);
  const body = {
    task,
    acceptance: options.accept,
    request_id: options.requestId ?? newId('cli'),
    project: options.project ?? (await localProjectName(folder)),
    allowed_paths: options.allow,
    check_names: options.check,
  };
  const send = (source: TaskSource): Promise<Task> => call(createTask, { body: { ...body, source } });
  const source = git ? { git, ref } : workspace && { workspace };
  await show(
    await (source ? send(source) : withUpload(await connect(), realpathSync(folder), send)),
    options.wait,
  );
}

async function show(task: Task, wait: boolean = false): Promise<void> {
  if (wait && !task.ended_at) tell(`Waiting for ${task.task_id}. It goes on if you leave.`);
  if (wait)
    while (!task.ended_at) task = await call(getTask, { params: { id: task.task_id }, query: { wait: 25 } });
  const lines = [
    `${task.task_id}: ${task.ended_at ? task.status : task.stage}`,
    task.error,
    task.summary,
    ...task.checks.map(({ name, passed }) => `${name}: ${passed ? 'passed' : 'failed'}`),
    ...task.changed_files.map((path) => `  ${path}`),
    task.diff_stat,
    ...task.warnings,
    task.patch_file_id &&
      `Apply it with: tenon task patch ${task.task_id} | git apply ${directoryOption(task) ?? ''}`.trimEnd(),
  ];
  print(task, lines.filter(Boolean).join('\n'));
  if (wait && task.status !== 'ready_for_review') process.exitCode = exitCode.failure;
}

async function savePatch(id: string, output: string): Promise<void> {
  const { ended_at, patch_file_id } = await call(getTask, { params: { id } });
  if (!patch_file_id)
    throw new TenonError('conflict', ended_at ? 'The task changed nothing.' : 'The task has not ended.');
  await save(await (await connect()).send(downloadFile, { params: { id: patch_file_id } }), output);
}

async function read(id: string, name: (typeof ArtifactName.options)[number]): Promise<void> {
  // Text is made safe for a terminal, which would spoil a patch.
  if (name === 'patch' && !process.stdout.isTTY && !globalOptions().json) return savePatch(id, '-');
  let [content, encoding] = ['', 'utf-8'];
  for (let offset: number | null = 0; offset !== null;) {
    const query: { name: typeof name; offset: number; limit: number } = { name, offset, limit: 24_000 };
    const page = await call(readTaskArtifact, { params: { id }, query });
    content += page.content;
    ({ encoding, next_offset: offset } = page);
  }
  if (encoding !== 'utf-8') tell(`This is no UTF-8, so it is shown in ${encoding}.`);
  print({ content, encoding }, content);
}
