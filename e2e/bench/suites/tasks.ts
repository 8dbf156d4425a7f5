import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { listEvents, projects, type Task } from '@tenon/contracts';
import { packageRoot } from '@tenon/runtime';
import { percentile, report } from '../measure.ts';
import { Stage } from '../stage.ts';

const files = 5000;
const tasks = 3;

await using stage = await Stage.open(
  `A coding task on ${files} files of 3 KB, ms from submit_task on tenon mcp`,
);
const tenon = await stage.tenant('bench');
await tenon.call(projects.put, {
  params: { name: 'default' },
  body: { checks: { written: { command: 'test -e a.txt' } } },
});

const root = join(stage.home, 'project');
for (let file = 0; file < files; file++) {
  const folder = join(root, `src/part${file % 100}`);
  // It packs to about a quarter, as source code does.
  const lines = Array.from(
    { length: 50 },
    () => `export const name = compute(input, '${randomBytes(10).toString('hex')}');\n`,
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `file${file}.ts`), lines.join(''));
}
execFileSync('sh', ['-c', 'git init -q && git -c core.bigFileThreshold=1 add .'], {
  cwd: root,
  stdio: 'ignore',
});

const client = new Client({ name: 'bench', version: '1' });
const env = { TENON_HOME: stage.home, TENON_URL: stage.url, TENON_KEY: tenon.options.key as string };
const args = [join(packageRoot, 'bin/tenon.js'), 'mcp'];
await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd: root }));

async function use(name: string, given: Record<string, unknown>): Promise<Task> {
  const { content, isError } = await client.callTool({ name, arguments: given });
  const [{ text }] = content as [{ text: string }];
  if (isError) throw new Error(text);
  return JSON.parse(text) as Task;
}

const times = new Map<string, number[]>();
for (let round = 0; round < tasks; round++) {
  const start = Date.now();
  const note = (what: string, at: number): unknown =>
    times.set(what, [...(times.get(what) ?? []), at - start]);
  let task = await use('submit_task', { task: '[tool]', acceptance: ['Written.'], request_id: `${round}` });
  note('packed, uploaded and accepted', Date.now());
  while (!task.ended_at) task = await use('get_task', { task_id: task.task_id });
  if (task.status !== 'ready_for_review') throw new Error(`A task ended as ${task.status}: ${task.error}`);

  // The usage row is written when the call has ended, and this provider answers at once.
  const [first] = await stage.sql<{ at: Date }>(
    'select min(at) as at from usage_records where session_id = $1',
    [task.session_id],
  );
  note('first model call answered', first?.at.getTime() ?? Number.NaN);
  const { data } = await tenon.call(listEvents, { params: { id: task.session_id ?? '' } });
  note(
    'copy made, first tool call done',
    Date.parse(data.find(({ type }) => type === 'tool.completed')?.at ?? ''),
  );
  note('patch checked', Date.parse(task.ended_at));
}
await client.close();
for (const [what, values] of times)
  report(what, { p50: percentile(values, 0.5), worst: Math.max(...values) });
