import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Api, gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, test } from 'vitest';
import { Shell, workspaceFolder } from '../tools/shell.ts';
import { byTask, call, childrenOf, delegate, relay, taskOf } from './family.ts';

const tenon = useSharedTenon();

const exec = (command) => call('exec', { command });
const write = (path, content = 'x') => call('write_file', { path, content });
const patchIds = (report) => Array.from(report.matchAll(/run_id (run_\w+)/g), ([, id]) => id);

async function family(scripts, options = {}, sessionBody = {}) {
  const tenant = await tenon.tenant({ script: byTask(scripts), ...options });
  const api = tenant.api.as('ann');
  const session = await api.session(sessionBody);
  const start = (body = {}) => api.post(`/v1/sessions/${session}/runs`, { input: 'go', ...body });
  const asked = (task) => tenant.model.requests.filter((each) => taskOf(each) === task);
  return { ...tenant, service: tenant.api, api, session, start, asked, shell: new Shell(api, session) };
}

describe.concurrent('delegate', () => {
  test('runs three children at a time, each with its own context, while the parent holds no lease', async ({
    expect,
  }) => {
    const tasks = ['a', 'b', 'c', 'd', 'e'];
    const gates = Object.fromEntries(tasks.map((task) => [task, gate()]));
    const { api, session, start, model } = await family({
      go: steps(delegate(...tasks), relay),
      '*': async ({ input }) => (await gates[input], `did ${input}`),
    });
    const { id } = await start();
    const begun = () => model.requests.slice(1).map(({ userTexts }) => userTexts.join());
    await expect.poll(() => begun().toSorted()).toEqual(['a', 'b', 'c']);
    await expect
      .poll(() => tenon.sql('select status, lease_expires_at from runs where id = $1', [id]))
      .toEqual([{ status: 'waiting', lease_expires_at: null }]);
    expect(await childrenOf(api, session)).toHaveLength(3);

    gates.b.open();
    await expect.poll(() => childrenOf(api, session)).toHaveLength(4);
    for (const { open } of Object.values(gates)) open();
    expect((await api.settled(id)).output).toBe(
      tasks.map((task, n) => `## Task ${n + 1} (default): completed\ndid ${task}`).join('\n\n'),
    );
    expect(await api.events(session, 'child.ended')).toHaveLength(5);
    expect((await api.get('/v1/sessions')).data.map((each) => each.id)).toEqual([session]);
    expect((await api.get(`/v1/sessions?parent_id=${session}`)).data).toHaveLength(5);

    await api.delete(`/v1/sessions/${session}`);
    expect((await api.get(`/v1/sessions?parent_id=${session}`)).data).toEqual([]);
  });

  test('works for a tenant limited to one concurrent run, down to the limit on depth', async ({ expect }) => {
    const { start, asked } = await family(
      {
        go: steps(delegate('middle', 'leaf'), relay),
        middle: steps(delegate('deep'), relay),
        '*': () => 'done',
      },
      { tenant: { limits: { concurrent_runs: 1 } } },
    );
    expect((await start({ wait: true })).output.match(/completed\ndone/g)).toHaveLength(2);
    expect(asked('middle')[0].tools).toContain('delegate');
    expect(asked('deep')[0].tools).not.toContain('delegate');
  });

  test('shares its concurrency among the calls of one answer', async ({ expect }) => {
    const calls = [...delegate('a', 'b').calls, ...delegate('c').calls];
    const { api, session, start } = await family(
      { go: steps({ calls }, relay), '*': ({ input }) => `did ${input}` },
      { agent: { features: { delegation: { concurrency: 1 } } } },
    );
    expect((await start({ wait: true })).output.match(/did \w/g)).toEqual(['did a', 'did b', 'did c']);
    const overlaps = `select from runs a, runs b where a.id < b.id and b.created_at < a.ended_at and array[a.id, b.id] <@ $1`;
    const ids = (await childrenOf(api, session)).map(({ child_run_id }) => child_run_id);
    expect(await tenon.sql(overlaps, [ids])).toEqual([]);
  });

  test('starts nothing if there are too many tasks, or one names what is not on offer', async ({
    expect,
  }) => {
    const { api, session, shell } = await family({});
    const refusal = async (...tasks) => (await shell.call('delegate', { tasks })).output;
    expect(await refusal(...Array.from({ length: 7 }, () => ({ input: 'a' })))).toMatch(/6 at most/);
    expect(await refusal({ input: 'a' }, { input: 'b', agent: 'nobody' })).toMatch(/tasks.1.agent.*default/);
    expect(await refusal({ input: 'a', model: 'main:big' })).toMatch(/tasks.0.model/);
    expect((await api.get(`/v1/sessions?parent_id=${session}`)).data).toEqual([]);
  });

  test('uses the named agent and a cheaper model, and reports a child that fails', async ({ expect }) => {
    const { admin, start, asked } = await family(
      {
        go: steps(delegate({ input: 'a', agent: 'scout', model: 'main:small' }, 'b'), relay),
        a: () => 'found',
        b: () => ({ status: 400, message: 'no can do' }),
      },
      { provider: { models: { big: {}, small: {} } } },
    );
    await admin.patch('/v1/settings', { models: { fast: 'main:small' } });
    await admin.put('/v1/agents/scout', { description: 'Looks around.', instructions: 'You scout.' });
    expect((await start({ wait: true })).output).toMatch(
      /\(scout\): completed\nfound[^]*failed\n.*no can do/,
    );
    expect(JSON.stringify(asked('go')[0].body.tools)).toContain('scout: Looks around.');
    expect(asked('a')[0]).toMatchObject({
      body: { model: 'small' },
      system: expect.stringMatching(/^You scout/),
    });
    expect(asked('b')[0].body.model).toBe('big');
  });

  test('cancels children and grandchildren with the parent, and starts no more', async ({ expect }) => {
    const { api, session, start, asked } = await family({
      go: steps(delegate('middle', 'a', 'b', 'never'), relay),
      middle: steps(delegate('deep'), relay),
      '*': () => ({ text: [gate()] }),
    });
    const { id } = await start();
    const working = () => ['a', 'b', 'deep'].flatMap(asked);
    await expect.poll(working).toHaveLength(3);
    expect((await api.post(`/v1/runs/${id}/cancel`)).status).toBe('cancelled');
    await expect.poll(() => working().every(({ hungUp }) => hungUp.aborted)).toBe(true);
    await expect
      .poll(() =>
        tenon.sql('select status from runs where tenant_id = (select tenant_id from runs where id = $1)', [
          id,
        ]),
      )
      .toEqual(Array.from({ length: 5 }, () => ({ status: 'cancelled' })));
    expect(await childrenOf(api, session)).toHaveLength(3);
  });

  test('goes on when one child is cancelled and another is deleted', async ({ expect }) => {
    const { api, session, start } = await family({
      go: steps(delegate('a', 'b'), relay),
      '*': () => ({ text: [gate()] }),
    });
    const { id } = await start();
    await expect.poll(() => childrenOf(api, session)).toHaveLength(2);
    const [a, b] = await childrenOf(api, session);
    await api.post(`/v1/runs/${a.child_run_id}/cancel`);
    await api.delete(`/v1/sessions/${b.child_session_id}`);
    expect((await api.settled(id)).output.match(/cancelled/g)).toHaveLength(2);
  });
});

describe.concurrent('a child’s rights', () => {
  const wide = { permissions: { mode: 'allow' } };

  test('are within its parent’s tools, rules, secrets and memory', async ({ expect }) => {
    const { admin, start, asked } = await family(
      {
        go: steps(delegate({ input: 'try', agent: 'wide' }), relay),
        try: steps(
          {
            calls: [exec('echo "${#SHARED} ${#OWN} $PLAIN"'), exec('touch x')].flatMap(({ calls }) => calls),
          },
          relay,
        ),
      },
      {},
    );
    for (const name of ['shared', 'own'])
      await admin.put(`/v1/secrets/${name}`, { value: `${name}-value-123` });
    await admin.put('/v1/agents/default', {
      model: 'main:big',
      tools: ['delegate', 'exec', 'memory_*', 'schedule_*'],
      permissions: { mode: 'allow', deny: ['exec(touch *)'] },
      sandbox: { env: { KEY: '${secret:shared}' } },
      features: { memory: false },
    });
    const env = { SHARED: '${secret:shared}', OWN: '${secret:own}', PLAIN: 'plain' };
    await admin.put('/v1/agents/wide', { ...wide, sandbox: { env } });
    const { output } = await start({ wait: true });
    expect(output).toContain('16 0 plain');
    expect(output).toContain('The rule exec(touch *) denies it.');
    expect(asked('try')[0].tools.toSorted()).toEqual([
      'delegate',
      'exec',
      'schedule_delete',
      'schedule_list',
    ]);
  });

  test('follow the parent session’s mode, also when that is tightened meanwhile', async ({ expect }) => {
    const held = gate();
    const { api, admin, session, start, asked } = await family({
      go: steps(delegate({ input: 'try', agent: 'wide' }), relay),
      try: steps(async () => (await held, write('x')), relay),
    });
    await admin.put('/v1/agents/wide', wide);
    const { id } = await start();
    await expect.poll(() => asked('try')).toHaveLength(1);
    await api.patch(`/v1/sessions/${session}`, { permissions: { mode: 'plan' } });
    held.open();
    expect((await api.settled(id)).output).toContain('Plan mode allows only reading.');
    expect((await start({ wait: true })).output).toContain('Plan mode allows only reading.');
  });

  test('bring a grandchild’s approval to the person who asked, and to nobody else', async ({ expect }) => {
    const { api, admin, service, session, start } = await family(
      {
        go: steps(delegate({ input: 'middle', agent: 'wide' }), relay),
        middle: steps(delegate('deep'), relay),
        deep: steps(write('x'), () => 'written'),
      },
      { agent: { permissions: { mode: 'default' } } },
    );
    await admin.put('/v1/agents/wide', wide);
    const run = await start({ wait: true });
    const [approval] = (await api.get('/v1/approvals?status=pending')).data;
    expect(run.waiting_for).toContainEqual({ type: 'approval', id: approval.id });
    expect((await service.as('bob').request('GET', `/v1/approvals/${approval.id}`)).status).toBe(404);

    await api.post(`/v1/approvals/${approval.id}`, { decision: 'allow' });
    expect((await api.settled(run.id)).output).toContain('written');
    const shown = (await api.events(session)).filter(({ type }) => type.startsWith('approval.'));
    expect(shown).toMatchObject([
      { type: 'approval.requested', run_id: run.id, data: { approval_id: approval.id, name: 'write_file' } },
      { type: 'approval.resolved', run_id: run.id, data: { status: 'allowed' } },
    ]);

    await api.post(`/v1/runs/${(await start({ wait: true })).id}/cancel`);
    expect((await api.get('/v1/approvals')).data.map(({ status }) => status)).toEqual([
      'cancelled',
      'allowed',
    ]);
  });

  test('spend the budget of the parent’s key', async ({ expect }) => {
    const { admin, asked } = await family(
      { go: steps({ ...delegate('a'), usage: { input: 10, output: 9000 } }, relay), a: () => 'spent' },
      { model: { pricing: { input: 0, output: 100 } } },
    );
    const { key } = await admin.post('/v1/keys', { role: 'service', budget: { usd: 0.9, period: 'day' } });
    const api = new Api(tenon.url, key);
    const session = await api.session();
    await api.ask(session, 'go');
    const [{ child_run_id }] = await childrenOf(api, session);
    expect((await api.get(`/v1/runs/${child_run_id}`)).error.code).toBe('budget_exceeded');
    expect(asked('a')).toEqual([]);
  });
});

describe.concurrent('a child’s files', () => {
  const project = String.raw`
    git init -q; printf 'dist/\n*.log\n' > .gitignore; mkdir -p dist node_modules/x vendor/lib; git init -q vendor/lib
    echo kept > tracked.log; git add -f tracked.log; echo '* text=auto' > .gitattributes
    seq 100 > old.txt; echo bye > gone.txt; printf 'one\r\ntwo\r\n' > dos.txt; printf 'caf\xe9\n' > latin.txt
    printf '\0\1\2' > logo.bin; echo a > 'my notes 日本.txt'; echo v1 > vendor/lib/v; echo dep > node_modules/x/i.js
    ln -s dos.txt link; echo true > run.sh; echo file > turns`;
  const changes = String.raw`
    set -e; test -L link; grep -q dep node_modules/x/i.js
    mv old.txt 'new name.txt'; rm gone.txt; printf 'one\r\n2\r\n' > dos.txt; printf 'th\xe9\n' > latin.txt
    printf '\0\3' > logo.bin; echo b >> 'my notes 日本.txt'; echo v2 > vendor/lib/v; echo more >> tracked.log
    touch empty; chmod +x run.sh; rm turns; mkdir turns; echo folder > turns/in`;
  const litter = 'echo x > dist/out.js; echo x > debug.log; echo x > node_modules/x/new.js';
  const listing = String.raw`find . -name .git -prune -o -name .tenon -prune -o -type f -printf '%m ' -exec md5sum {} \; | sort -k3`;
  const list = (cwd) => execFileSync('bash', ['-c', listing], { cwd, encoding: 'utf8' });

  test('are a copy, whose changes come back as a patch that the parent and git apply take', async ({
    expect,
  }) => {
    const { api, id, session, start, shell } = await family({
      go: steps(delegate('edit'), relay),
      edit: steps(exec(`${changes}; ${litter}`), relay),
    });
    await shell.exec(project);
    const folder = await workspaceFolder(tenon, session);
    const before = list(folder);
    const { output } = await start({ wait: true });
    expect(list(folder)).toBe(before);
    expect(output.match(/^- .*/gm)).toEqual([
      '- modified "dos.txt"',
      '- added "empty"',
      '- deleted "gone.txt"',
      '- modified "latin.txt"',
      '- modified "logo.bin"',
      '- modified "my notes 日本.txt"',
      '- renamed "old.txt" to "new name.txt"',
      '- modified "run.sh"',
      '- modified "tracked.log"',
      '- deleted "turns"',
      '- added "turns/in"',
      '- modified "vendor/lib/v"',
    ]);

    const [byHand, byGit] = ['by-hand', 'by-git'].map((name) => join(dirname(folder), name));
    for (const copy of [byHand, byGit]) cpSync(folder, copy, { recursive: true, verbatimSymlinks: true });
    execFileSync('bash', ['-c', changes], { cwd: byHand });
    const [run_id] = patchIds(output);
    const [{ patch }] = await tenon.sql('select patch from child_runs where run_id = $1', [run_id]);
    execFileSync('rm', ['-r', '.git', '.gitattributes'], { cwd: byGit });
    execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: byGit, input: patch });
    expect(list(byGit)).toBe(list(byHand).replace(/.*\.gitattributes\n/, ''));

    expect(await shell.call('apply_patch', { run_id })).toMatchObject({
      status: 'ok',
      output: expect.stringMatching(/^Applied: 12 files/),
    });
    expect(list(folder)).toBe(list(byHand));
    await api.post(`/v1/sessions/${session}/rewind`, {});
    expect(list(folder)).toBe(before);
    expect(await tenon.sql('select from workspaces where tenant_id = $1', [id])).toHaveLength(1);
  });

  test('change nothing when their patch no longer fits, and are out of other sessions’ reach', async ({
    expect,
  }) => {
    const { api, service, start, shell } = await family({
      go: steps(delegate('one', 'two', 'look'), relay),
      look: steps(call('read_file', { path: 'f' }), relay),
      '*': steps(({ input }) => exec(`echo ${input} | tee f > ${input}`), 'done'),
    });
    await shell.exec('echo zero > f');
    const { output } = await start({ wait: true });
    expect(output).toMatch(/Task 3.*\n.*zero\s*$/);
    const [one, two] = patchIds(output);
    for (const other of [api, service.as('bob')]) {
      const { error } = await other.tool(await other.session(), 'apply_patch', { run_id: one });
      expect(error.message).toMatch(/no patch/);
    }

    expect((await shell.call('apply_patch', { run_id: one })).output).toMatch(/^Applied: 2 files changed/);
    const refused = await shell.call('apply_patch', { run_id: two });
    expect(refused).toEqual({ status: 'error', output: expect.stringContaining('f: patch does not apply') });
    expect((await shell.exec('ls; cat f; grep -c two .tenon/patches/*')).output).toMatch(
      /^f\none\none\n[1-9]/,
    );
  });
});
