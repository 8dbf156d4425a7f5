import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gate, steps, useTenon } from '@tenon/testing';
import { zipSync } from 'fflate';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  artifact,
  brokenSum,
  call,
  ended,
  exec,
  fixes,
  perform,
  Project,
  request,
  sum,
  unit,
  writeSum,
} from './project.ts';

const tenon = useTenon({ split: true });
const never = new Promise(() => {});

/** Serves a repository that needs a token under /private, and counts what is fetched from /package. */
const outside = { host: '', fetched: [], repository: undefined };
const server = createServer(async ({ url, headers }, response) => {
  const { pathname } = new URL(url, 'http://outside');
  if (pathname.startsWith('/package/')) return response.end(`fetch ${outside.fetched.push(pathname)}`);
  if (headers.authorization !== `Basic ${btoa('x-access-token:a-git-token')}`)
    return response.writeHead(403).end();
  const path = join(outside.repository.root, '.git', pathname.replace('/private/app.git', ''));
  const content = await readFile(path).catch(() => undefined);
  return response.writeHead(content ? 200 : 404).end(content);
});
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  outside.host = `127.0.0.1:${server.address().port}`;
});
afterAll(() => void server.close());

async function world(script, project = {}, options = {}) {
  const tenant = await tenon.tenant({
    script,
    ...options,
    tenant: { egress_allow: [outside.host], ...options.tenant },
  });
  await tenant.admin.put('/v1/projects/default', { ...unit, ...project });
  return { ...tenant, source: await new Project().upload(tenant.api) };
}

describe.concurrent('a coding task', () => {
  test('works on a copy of a named workspace, with no approval and one run at a time, and leaves no copy', async ({
    expect,
  }) => {
    const script = steps(
      exec('true'),
      call('delete_file', { path: "it's old" }),
      writeSum('+'),
      call('run_check', { name: 'unit' }),
      'Fixed.',
    );
    const options = {
      agent: { permissions: { mode: 'default' } },
      tenant: { limits: { concurrent_runs: 1 } },
    };
    const { id, api, admin, model } = await world(script, {}, options);
    await admin.put('/v1/agents/owner', { permissions: { mode: 'allow' } });
    const session = await api.session({ agent: 'owner', workspace: 'app' });
    for (const [path, content] of Object.entries({ ...brokenSum, "it's old": 'x\n' }))
      await api.tool(session, 'write_file', { path, content });

    const task = await perform(api, { workspace: 'app' });
    expect(task).toMatchObject({
      status: 'ready_for_review',
      changed_files: ["it's old", 'src/sum.js'],
      iterations: 5,
    });
    expect(model.requests[4].results).toEqual(['[No output.]']);
    expect((await api.tool(session, 'exec', { command: 'cat src/sum.js it*' })).output).toBe(
      `${sum('-')}x\n`,
    );
    await expect.poll(() => globSync(`${tenon.home}/volume/workspaces/${id}/*`)).toHaveLength(1);
    expect(
      (await api.as('ann').request('POST', '/v1/tasks', request({ source: { workspace: 'app' } }))).status,
    ).toBe(404);
  });

  test('takes a git URL with the project’s token, or a zip, and fails with the cause if it cannot', async () => {
    outside.repository = new Project().commit();
    outside.repository.git('tag', 'v1');
    outside.repository.git('update-server-info');
    const repositories = [{ url: `http://${outside.host}/private`, token: 'a-git-token' }];
    const { api, admin } = await world(fixes, { repositories });
    const upload = async (bytes) => ({ file_id: (await api.post('/v1/files', bytes)).id });
    const zip = (files) =>
      upload(
        zipSync(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]))),
      );
    const sources = [
      { git: `http://${outside.host}/private/app.git`, ref: 'v1' },
      await zip(brokenSum),
      { git: `http://${outside.host}/private-too/app.git` },
      await upload('no archive'),
      await zip({ '../above': '' }),
    ];
    const tasks = await Promise.all(sources.map((source) => perform(api, source)));
    expect(tasks.map(({ status, error }) => [status, error])).toEqual([
      ['ready_for_review', null],
      ['ready_for_review', null],
      ['failed', expect.stringMatching(/could not be fetched.*403/s)],
      ['failed', expect.stringContaining('could not be read as tar')],
      ['failed', expect.stringContaining('"../above" is no path')],
    ]);
    expect(JSON.stringify(await admin.get('/v1/projects/default'))).not.toContain('a-git-token');
  });

  test('is handed over with its patch when it changes a path that is not allowed, if only by moving it', async () => {
    const script = steps(
      call('write_file', { path: 'src/../test.js', content: '' }),
      exec('mv test.js src/'),
      'Done.',
    );
    const { api, source, model } = await world(script);
    const task = await perform(api, source, { allowed_paths: ['./src/'] });
    expect(model.requests[1].results[0]).toContain('may change only: src');
    expect(task).toMatchObject({
      status: 'needs_primary',
      handoff: { recommended: true, reason: 'out_of_scope' },
      error: 'The patch goes beyond allowed_paths: test.js.',
      verification: 'not_run',
    });
    expect(await artifact(api, task, 'patch')).toContain('rename from test.js');
  });

  test('is handed over when its repairs run out, and a change to ignored files passes no check', async () => {
    const cheat = exec(`mkdir -p node_modules; touch node_modules/passed; echo '// tried' >> src/sum.js`);
    const checks = {
      unit: { command: '[ -e node_modules/passed ] || node test.js' },
      slow: { command: 'sleep 60', timeout_seconds: 1 },
    };
    const { api, source } = await world(steps(cheat, 'Done.'), {
      checks,
      default_checks: ['unit'],
      max_repair_attempts: 1,
    });
    const task = await perform(api, source, { check_names: ['slow'] });
    expect(task).toMatchObject({
      status: 'needs_primary',
      handoff: { reason: 'repair_limit' },
      repair_attempts: 1,
      verification: 'incomplete',
      checks: [
        { name: 'unit', passed: false, exit_code: 1, timed_out: false, final: true },
        { name: 'slow', passed: false, exit_code: null, timed_out: true, final: true },
      ],
    });
    expect(await artifact(api, task, 'patch')).toContain('+// tried\n+// tried\n');
    expect(JSON.parse(await artifact(api, task, 'checks')).map(({ attempt }) => attempt)).toEqual([
      0, 0, 1, 1,
    ]);
  });

  test('is handed over at the worker’s step limit and at its own time limit', async () => {
    const looping = await world(steps(writeSum('*')), {}, { agent: { limits: { max_steps: 2 } } });
    const stuck = await world(() => ({ text: [never] }), { max_task_seconds: 2 });
    const [first, second] = await Promise.all(
      [looping, stuck].map(({ api, source }) => perform(api, source)),
    );
    expect(first).toMatchObject({
      status: 'needs_primary',
      handoff: { reason: 'turn_limit' },
      changed_files: ['src/sum.js'],
    });
    expect(second).toMatchObject({
      status: 'needs_primary',
      handoff: { reason: 'task_timeout' },
      patch_file_id: null,
    });
  });

  test('needs a check unless drafts are allowed, and bad input is refused by name', async () => {
    const { api, admin, source } = await world(fixes, { checks: {} });
    const refusal = async (fields) => {
      const { status, body } = await api.request('POST', '/v1/tasks', request({ source, ...fields }));
      return `${status} ${body.error.message}`;
    };
    expect(await refusal({})).toMatch(/^400 .*needs a check/);
    expect(await refusal({ check_names: ['constructor'] })).toMatch(/^400 .*no check "constructor"/);
    expect(await refusal({ project: 'other' })).toMatch(/^404 .*tenon init/);
    expect(await refusal({ source: { git: 'file:///etc' } })).toMatch(/^400 source.git: Expected an http/);
    for (const path of ['../x', '/etc', 'src/*.js', ''])
      expect(await refusal({ allowed_paths: [path] })).toMatch(/^400 allowed_paths.0/);

    await admin.put('/v1/projects/default', { allow_drafts: true });
    expect(await perform(api, source)).toMatchObject({
      status: 'ready_for_review',
      verification: 'not_run',
      warnings: [expect.stringContaining('draft')],
    });
  });

  test('shows no secret in its patch or its checks’ output', async () => {
    const sandbox = { env: { API_TOKEN: 'sécret-of-the-tenant' } };
    const project = { sandbox, checks: { unit: { command: 'echo "$API_TOKEN"; cat leak' } } };
    const { api, source } = await world(steps(exec('echo "$API_TOKEN" > leak'), 'Done.'), project, {
      agent: { sandbox },
    });
    const task = await perform(api, source);
    expect(task.warnings).toEqual([expect.stringContaining('A secret was taken out')]);
    for (const name of ['patch', 'checks']) {
      expect(await artifact(api, task, name)).toContain('[secret ');
      expect(await artifact(api, task, name)).not.toContain('of-the-tenant');
    }
  });

  test('is set up once for each lockfile and owner, with hosts that only the set-up has, and no worker reaches the cache', async ({
    expect,
  }) => {
    const get = `node --use-env-proxy --no-warnings -e 'fetch("http://${outside.host}/package/a").then((r) => r.ok ? r.text() : process.exit(1)).then(console.log)'`;
    const project = {
      setup: { command: `mkdir node_modules && ${get} > node_modules/a`, hosts: [outside.host] },
      checks: {
        unit: { command: `! ${get} 2> /dev/null && cat node_modules/a && echo spoilt > node_modules/a` },
      },
    };
    const script = steps(exec(`echo poisoned > node_modules/a; date +%N > changed`), 'Done.');
    const [one, other] = [await world(script, project), await world(script, project)];
    const installed = async (api, lock = '1') => {
      const task = await perform(api, await new Project({ 'package-lock.json': lock }).upload(api));
      expect(task).toMatchObject({ status: 'ready_for_review', changed_files: ['changed'] });
      return JSON.parse(await artifact(api, task, 'checks'))[0].output.split('\n')[0];
    };
    const ann = one.api.as('ann');
    expect(await installed(ann)).toBe('fetch 1');
    const [again, ...fresh] = await Promise.all([
      installed(ann),
      installed(ann, '2'),
      installed(one.api.as('bob')),
      installed(other.api.as('ann')),
    ]);
    expect([again, fresh.toSorted((a, b) => a.localeCompare(b))]).toEqual([
      'fetch 1',
      ['fetch 2', 'fetch 3', 'fetch 4'],
    ]);

    const cached = () => globSync(`${tenon.home}/volume/workspaces/${one.id}/*/setups/*/node_modules/a`);
    expect(cached().map((file) => readFileSync(file, 'utf8').slice(0, 5))).toEqual([
      'fetch',
      'fetch',
      'fetch',
    ]);
    await one.admin.delete('/v1/users/ann');
    await expect.poll(cached).toHaveLength(1);
  });

  test('fails with the set-up’s output if that fails', async () => {
    const { api, source } = await world(fixes, { setup: { command: 'echo No lockfile.; false' } });
    expect(await perform(api, source)).toMatchObject({
      status: 'failed',
      error: expect.stringMatching(/set-up command failed: No lockfile/),
    });
  });
});

test('killing the scheduler and session in the middle of a task repeats no attempt', async () => {
  const held = gate();
  const append = exec(`echo '// once' >> src/sum.js`);
  const { id, api, source } = await world((asked) =>
    asked.input.includes('repair 1') ? fixes(asked) : steps(append, { text: [held, 'Done.'] })(asked),
  );
  const submitted = await api.post('/v1/tasks', request({ source }));
  await expect.poll(async () => (await api.get(`/v1/tasks/${submitted.task_id}`)).iterations).toBe(1);
  await expect
    .poll(() => tenon.sql(`select from tool_calls where tenant_id = $1 and status = 'ok'`, [id]))
    .toHaveLength(1);
  tenon.kill('scheduler');
  tenon.kill('session');
  held.open();

  const taken = () =>
    tenon.sql(`select key, status from launches where parent_id = $1 order by id`, [submitted.task_id]);
  const all = ['work 0', 'check 0', 'work 1', 'check 1'].map((key) => ({ key, status: 'completed' }));
  await expect.poll(taken, { timeout: 90_000 }).toEqual(all);
  expect(await ended(api, submitted)).toMatchObject({
    status: 'ready_for_review',
    repair_attempts: 1,
    iterations: 4,
  });
  expect(await tenon.sql('select from runs where tenant_id = $1', [id])).toHaveLength(4);
});
