import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { gate, steps, tenonBin, useSharedTenon } from '@tenon/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { brokenSum, exec, fixes, Project, request, sum, unit, writeSum } from './project.ts';

const tenon = useSharedTenon();
const opened = [];
afterAll(() => Promise.all(opened.map((client) => client.close())));
const envOf = ({ key }) => ({
  PATH: process.env.PATH,
  TENON_HOME: tenon.home,
  TENON_URL: tenon.url,
  TENON_KEY: key,
});

async function world(script) {
  const tenant = await tenon.tenant({ script });
  await tenant.admin.put('/v1/projects/default', unit);
  return tenant;
}

async function connect(transport, listRoots) {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: listRoots && { roots: {} } });
  if (listRoots)
    client.setRequestHandler(ListRootsRequestSchema, () => ({
      roots: listRoots().map((root) => ({ uri: pathToFileURL(root).href })),
    }));
  await client.connect(transport);
  opened.push(client);
  const use = async (name, given) => {
    const { content, isError } = await client.callTool({ name, arguments: given });
    const result = JSON.parse(content[0].text);
    if (isError) throw new Error(result.error);
    return result;
  };
  const ended = async ({ task_id }) => {
    const task = await use('get_task', { task_id });
    return task.ended_at ? task : ended(task);
  };
  return { client, use, ended };
}

const onStdio = (api, cwd, listRoots) =>
  connect(
    new StdioClientTransport({ command: process.execPath, args: [tenonBin, 'mcp'], env: envOf(api), cwd }),
    listRoots,
  );

const run = (api, { root }, ...args) =>
  new Promise((resolve) => {
    execFile(process.execPath, [tenonBin, ...args], { cwd: root, env: envOf(api) }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

describe.concurrent('an MCP client on tenon mcp', () => {
  test('uploads nothing that lies behind a link', async () => {
    const other = new Project({ 'private.txt': '' }).commit();
    const project = new Project({ ...brokenSum, 'moved/private.txt': '' }).commit();
    rmSync(join(project.root, 'moved'), { recursive: true });
    for (const name of ['linked', 'moved']) symlinkSync(other.root, join(project.root, name));
    const { api, model } = await world(steps(exec('find . -type f | LC_ALL=C sort'), writeSum('+'), 'Done.'));
    const { use, ended } = await onStdio(api, project.root);
    await ended(await use('submit_task', request()));
    expect(model.requests[1].results[0].trim()).toBe('./src/sum.js\n./test.js');
  });

  test('gets the change to a file that git tracks although it is ignored', async () => {
    const project = new Project({ ...brokenSum, 'dist/api.js': 'old' }).commit();
    writeFileSync(join(project.root, '.gitignore'), 'dist\n');
    const build = exec('echo new > dist/api.js; echo made > dist/other.js');
    const { api } = await world(steps(build, writeSum('+'), 'Done.'));
    const { use, ended } = await onStdio(api, project.root);
    const task = await ended(await use('submit_task', { ...request(), allowed_paths: ['src', 'dist'] }));
    expect(task.changed_files).toEqual(['dist/api.js', 'src/sum.js']);
  });

  test('gets a patch that was repaired once, that git applies and that makes the test pass', async () => {
    const logo = Buffer.from([0, 1, 2, 255, 0]);
    const project = new Project({
      ...brokenSum,
      'old.txt': 'to be deleted\n',
      'before.txt': 'to be renamed\n'.repeat(5),
      'logo.bin': logo,
      'dos.txt': 'one\r\ntwo\r\n',
      'my notes.txt': 'notes\n',
      '@scope.txt': '',
      '.gitignore': 'build/\n',
      '.env': 'KEY=1',
      'certs/server.key': 'key',
    })
      .commit()
      .write({ 'build/out.js': '', 'untracked.txt': '' });
    const before = project.git('status', '--porcelain');
    const changes = String.raw`find . -type f | LC_ALL=C sort; rm old.txt; mv before.txt 'after it.txt'; printf '\0\376' >> logo.bin
      printf 'three\r\n' >> dos.txt; echo 😀 >> 'my notes.txt'; echo new > src/new.js`;
    const firstTry = steps(exec(changes), writeSum('*'), 'Done.');
    const { api, model } = await world((asked) =>
      (asked.input.includes('sum(2, 3) is not 5') ? fixes : firstTry)(asked),
    );
    const { client, use, ended } = await onStdio(api, tenon.home, () => [project.root]);

    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['get_capabilities', 'submit_task', 'get_task', 'read_artifact', 'cancel_task']),
    );
    expect(await use('get_capabilities')).toMatchObject({
      model: 'main:big',
      default_checks: ['unit'],
      writes_original: false,
      workspace: { roots: [project.root], source: 'mcp_roots', default: project.root },
    });
    const task = await ended(await use('submit_task', request()));
    expect(task).toMatchObject({
      status: 'ready_for_review',
      verification: 'configured_checks_passed',
      repair_attempts: 1,
      iterations: 5,
      usage: { output_tokens: 50 },
      summary: 'Fixed.',
      checks: [{ name: 'unit', passed: true, final: true, exit_code: 0, timed_out: false }],
      handoff: { recommended: false },
    });
    expect(model.requests[1].results[0].trim().replaceAll('./', '').split('\n')).toEqual([
      '.gitignore',
      '@scope.txt',
      'before.txt',
      'dos.txt',
      'logo.bin',
      'my notes.txt',
      'old.txt',
      'src/sum.js',
      'test.js',
      'untracked.txt',
    ]);

    let paged = '';
    for (let offset = 0; offset !== null;) {
      const page = await use('read_artifact', {
        task_id: task.task_id,
        artifact: 'patch',
        offset,
        limit: 400,
      });
      [paged, offset] = [paged + page.content, page.next_offset];
    }
    expect(paged).toBe(readFileSync(task.artifacts.patch, 'utf8'));
    expect((await use('read_artifact', { task_id: task.task_id, artifact: 'events' })).content).toContain(
      '"tool.started"',
    );

    expect([project.git('status', '--porcelain'), project.passes]).toEqual([before, false]);
    project.git('apply', task.artifacts.patch);
    const read = (path) => existsSync(join(project.root, path)) && readFileSync(join(project.root, path));
    expect(project.passes).toBe(true);
    expect(read('logo.bin')).toEqual(Buffer.from([...logo, 0, 254]));
    expect(
      ['old.txt', 'before.txt', 'after it.txt', 'dos.txt', 'my notes.txt', 'src/new.js']
        .map(read)
        .map(String),
    ).toEqual([
      'false',
      'false',
      'to be renamed\n'.repeat(5),
      'one\r\ntwo\r\nthree\r\n',
      'notes\n😀\n',
      'new\n',
    ]);
  });

  test('may disconnect, and finds the same task again by its request_id', async ({ expect }) => {
    const held = gate();
    const project = new Project({ ...brokenSum, '.gitignore': 'big\n', big: '' });
    const { api, model } = await world(
      steps({ text: [held], ...exec('test ! -e big') }, writeSum('+'), 'Fixed.'),
    );
    const asked = request();
    const first = await onStdio(api, project.root);
    const { task_id } = await first.use('submit_task', asked);
    await first.client.close();
    held.open();

    const { use, ended } = await onStdio(api, project.root);
    expect(await ended(await use('submit_task', asked))).toMatchObject({
      task_id,
      status: 'ready_for_review',
    });
    expect(await use('submit_task', asked)).toMatchObject({ task_id, status: 'ready_for_review' });
    await expect(use('submit_task', { ...asked, task: 'Another.' })).rejects.toThrow(
      /request_id.*other arguments/,
    );
    expect(model.requests.map(({ results }) => results[0])).toEqual([
      undefined,
      '[No output.]',
      expect.any(String),
    ]);
    expect((await api.get('/v1/files')).data.map(({ name }) => name)).toEqual(['changes.patch']);
  });

  test('can choose only a folder within its roots', async ({ expect }) => {
    const [one, two] = [
      new Project({ 'app/src/sum.js': sum('-'), 'app/test.js': brokenSum['test.js'] }).commit(),
      new Project(),
    ];
    const { api } = await world(fixes);
    let roots = [one.root, two.root];
    const { use, ended } = await onStdio(api, two.root, () => roots);
    await expect(use('submit_task', request())).rejects.toThrow(/give one of these/);
    roots = [one.root];
    for (const workspace of [two.root, '..'])
      await expect(use('submit_task', request({ workspace }))).rejects.toThrow(/is outside/);
    const task = await ended(await use('submit_task', request({ workspace: 'app' })));
    expect(task.warnings).toEqual([expect.stringContaining('--directory=app/')]);
    roots = undefined;
    await expect(use('submit_task', request())).rejects.toThrow(/did not list its roots/);
  });
});

describe.concurrent('other clients', () => {
  test('a client on /mcp cancels a task, and gets the patch so far even if that is not UTF-8', async ({
    expect,
  }) => {
    const { api, model } = await world(
      steps(exec(String.raw`printf 'caf\351\n' > menu`), { text: [new Promise(() => {})] }),
    );
    await api.tool(await api.session({ workspace: 'mcp' }), 'write_file', { path: 'a', content: '' });
    const requestInit = { headers: { authorization: `Bearer ${api.key}` } };
    const { use, ended } = await connect(
      new StreamableHTTPClientTransport(new URL(`${tenon.url}/mcp`), { requestInit }),
    );
    const { task_id } = await use('submit_task', request());
    await expect.poll(() => model.requests).toHaveLength(2);
    expect(await use('get_task', { task_id, wait_seconds: 0 })).toMatchObject({
      status: 'running',
      stage: 'implementing',
      verification: 'pending',
    });
    await expect(use('read_artifact', { task_id, artifact: 'patch' })).rejects.toThrow(
      /until the task has ended/,
    );

    expect(await use('cancel_task', { task_id })).toMatchObject({ cancellation_requested: true });
    expect(await ended({ task_id })).toMatchObject({ status: 'cancelled', changed_files: ['menu'] });
    await expect.poll(() => model.requests[1].hungUp.aborted).toBe(true);
    const { content, encoding } = await use('read_artifact', { task_id, artifact: 'patch' });
    expect(Buffer.from(content, encoding).toString('latin1')).toContain('+café\n');
    expect(await use('cancel_task', { task_id })).toMatchObject({ status: 'cancelled' });
  });

  test('tenon init prepares a project, in which tenon task then gets a patch', async () => {
    const config = '{\n  // Ours.\n  "mcpServers": {\n    "other": { "command": "other" } // Keep.\n  }\n}\n';
    const project = new Project({
      ...brokenSum,
      'package.json': '{"scripts": {"test": "node test.js"}}',
      '.cursor/mcp.json': config,
      '.codex/config.toml': 'model = \n',
      'AGENTS.md': '# Ours\r\n',
    }).commit();
    const { admin } = await tenon.tenant({ script: fixes });
    const read = (path) => readFileSync(join(project.root, path), 'utf8');

    expect(await run(admin, project, 'init')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('.codex/config.toml:1'),
    });
    expect(project.git('status', '--porcelain')).toBe('');

    project.write({ '.codex/config.toml': '# Ours.\n' });
    const first = await run(admin, project, 'init', '--project', 'app');
    expect(first.stdout, first.stderr).toContain(
      'The handshake works. Project: app. Model: main:big. Checks: test.',
    );
    expect(read('.cursor/mcp.json')).toMatch(
      /Ours\.[^]*"tenon"[^]*"--project",\s*"app"[^]*"other"[^]*Keep\./,
    );
    expect(read('.codex/config.toml')).toMatch(/^# Ours.\n\n\[mcp_servers.tenon]/);
    expect(read('AGENTS.md')).toMatch(/^# Ours\r\n\r\n<!-- tenon:start -->\r\n/);
    expect(read('.cursor/mcp.json')).not.toContain(admin.key);

    project.write({ '.tenon/project.yaml': `# Mine.\n${read('.tenon/project.yaml')}` });
    const second = JSON.parse(
      (await run(admin, project, 'init', '--json', '--check', 'test=node test.js')).stdout,
    );
    expect(second.files.map(({ outcome }) => outcome)).toEqual([
      'updated',
      'unchanged',
      'unchanged',
      'unchanged',
    ]);
    expect(read('.tenon/project.yaml')).toMatch(/^# Mine[^]*command: node test.js/);

    const submitted = await run(
      admin,
      project,
      'task',
      'submit',
      'Make sum add.',
      '--accept',
      'It adds.',
      '--wait',
    );
    expect(submitted.stdout, submitted.stderr).toMatch(/^\w+: ready_for_review/);
    const [id] = submitted.stdout.split(':');
    project
      .write({ 'fix.patch': (await run(admin, project, 'task', 'patch', id)).stdout })
      .git('apply', 'fix.patch');
    expect(project.passes).toBe(true);
  });

  test('tenon run sends a goal, constraints and acceptance items', async () => {
    const { api } = await tenon.tenant({ script: () => ({ status: 400 }) });
    const session = await api.session();
    const frame = [
      '--goal',
      'It adds.',
      '--constraint',
      'No new files.',
      '--accept',
      'One',
      '--accept',
      'Two',
    ];
    await run(api, new Project(), 'run', 'Go.', '--session', session, ...frame);
    expect(await api.get(`/v1/sessions/${session}/frame`)).toMatchObject({
      goal: 'It adds.',
      constraints: ['No new files.'],
      items: [{ text: 'One' }, { text: 'Two' }],
    });
  });
});
