import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { processesWith, steps, uniqueSleep, useSharedTenon } from '@tenon/testing';
import { expect, test } from 'vitest';
import { Shell, shellOf, workspaceFolder } from './shell.ts';

const tenon = useSharedTenon();

/** A model that runs each message as a command, and then says which messages it remembers. */
const script = steps(
  ({ input }) => ({ calls: [{ name: 'exec', input: { command: input } }] }),
  ({ userTexts }) => userTexts.join(' | '),
);

async function setUp() {
  const { api } = await tenon.tenant({ script });
  const session = await api.session();
  return {
    api,
    session,
    shell: new Shell(api, session),
    ask: (input) => api.ask(session, input),
    rewind: (body = {}) => api.post(`/v1/sessions/${session}/rewind`, body),
    refusal: async (body = {}) =>
      (await api.request('POST', `/v1/sessions/${session}/rewind`, body)).body.error,
    /** Read from the volume, since a tool run would be part of the conversation. */
    files: async () => {
      const list =
        'find . ! -type d ! -path "*/.git/*" -size -100k -printf "%P %y %m " -exec cat {} \\; -printf "\\n" | sort';
      return execFileSync('sh', ['-c', list], {
        cwd: await workspaceFolder(tenon, session),
        encoding: 'utf8',
      });
    },
  };
}

test('a rewind puts files and conversation back together, and can be undone', async () => {
  const { api, session, ask, rewind, files } = await setUp();
  await ask('printf one > a');
  const first = await files();
  await ask('printf two > a; printf new > b');
  const second = await files();

  const event = await rewind();
  expect(event).toMatchObject({ type: 'session.rewound', data: { files_changed: 2 } });
  expect((await api.events(session)).at(-1)).toEqual(event);
  expect(await files()).toBe(first);
  expect((await ask('printf three > c')).output).toBe('printf one > a | printf three > c');

  await rewind({ undo: true });
  expect(await files()).toBe(second);
  expect((await ask('true')).output).toBe('printf one > a | printf two > a; printf new > b | true');
  const epochs = (await api.events(session, 'message.assistant')).map(({ data }) => data.epoch);
  expect(new Set(epochs).size).toBe(3);
});

test('each rewind goes one run further back, or to the run or event that it names', async () => {
  const { api, session, ask, rewind, refusal, files } = await setUp();
  const runs = [];
  for (const digit of [1, 2, 3]) runs.push(await ask(`printf ${digit} >> a`));
  await rewind();
  await rewind();
  expect(await files()).toBe('a f 644 1\n');
  await rewind({ run_id: runs[2].id });
  expect(await files()).toBe('a f 644 12\n');
  await rewind({ to_seq: (await api.events(session, 'tool.completed'))[0].seq });
  expect(await files()).toBe('');
  expect(await refusal()).toMatchObject({ code: 'conflict', message: 'The session has no run to rewind.' });
  expect(await refusal({ run_id: 'run_x' })).toMatchObject({ code: 'not_found' });
  expect(await refusal({ to_seq: 999 })).toMatchObject({ code: 'invalid_request' });
  expect(await refusal({ to_seq: 1, undo: true })).toMatchObject({ code: 'invalid_request' });
});

test('files or conversation can go back alone', async () => {
  const { ask, rewind, files } = await setUp();
  await ask('printf 1 > a');
  await rewind({ restore: 'conversation' });
  expect((await ask('printf 2 > b')).output).toBe('printf 2 > b');
  await rewind({ restore: 'files' });
  expect(await files()).toBe('a f 644 1\n');
  expect((await ask('true')).output).toBe('printf 2 > b | true');
});

test('cloned repositories, ignored files, links, modes and line ends come back as they were', async () => {
  const { shell, rewind, files } = await setUp();
  await shell.exec(`git init -q repo; printf '*' > .gitignore; printf '* text eol=lf' > .gitattributes
    printf 'a\\r\\n' > repo/crlf; printf x > '-é "q"'; printf s > run; chmod +x run; ln -s run link; mkdir dir; printf d > dir/file
    head -c 6000000 /dev/zero > large`);
  const before = await files();
  await shell.exec(
    'printf b > repo/crlf; touch repo/new; rm -r -- -é* link dir; chmod -x run; printf file > dir; mkdir link; touch link/x; mv large moved; printf small > large',
  );
  await rewind();
  // What was too large to save, then or now, is left as it is.
  expect((await files()).replace('large f 644 small\n', '')).toBe(before);
  expect((await shell.exec('cat large; stat -c " %s" moved; git -C repo status --short')).output).toBe(
    'small 6000000\n?? crlf\n',
  );
});

test('a command cannot reach the checkpoints, and a rewind writes through no link', async () => {
  const { shell, rewind, files, session } = await setUp();
  await shell.exec('mkdir dir; printf kept > dir/HEAD');
  const before = await files();
  const shadow = `${await workspaceFolder(tenon, session)}/../shadow`;
  const { status } = await shell.exec(`rm -r dir; ln -s ../shadow dir; touch ${shadow}/x || touch dir/x`);
  expect([status, existsSync(`${shadow}/HEAD`), existsSync(`${shadow}/x`)]).toEqual(['error', true, false]);
  await rewind();
  expect(await files()).toBe(before);
  expect((await rewind({ undo: true })).data.files_changed).toBe(2);
});

test('a workspace too large to save still works, and its rewind says why not', async () => {
  const { shell, rewind, refusal } = await setUp();
  await shell.exec('for i in $(seq 50); do truncate -s 5M $i; done');
  expect((await shell.exec('rm 1')).status).toBe('ok');
  expect(await refusal()).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('more than 200 MB'),
  });
  expect((await rewind({ restore: 'conversation' })).type).toBe('session.rewound');
});

test('old checkpoints expire, and recent ones still work', async () => {
  const { api, session, shell, rewind, refusal, files } = await setUp();
  const write = (content) => shell.call('write_file', { path: 'a', content });
  await write('old');
  await write('recent');
  // These change nothing, so that they need no git.
  const edit = () => api.tool(session, 'edit_file', { path: 'a', old_text: 'absent', new_text: '' });
  for (let count = 0; count < 120; count++) await edit();
  await write('latest');
  expect((await refusal({ to_seq: 0 })).message).toContain('last 100 checkpoints');
  await rewind();
  expect(await files()).toBe('a f 644 recent\n');
});

test('a session with an unfinished run is not rewound', async () => {
  const { api, session, shell, refusal } = await setUp();
  const stream = await shell.start(`echo up; ${uniqueSleep()}`);
  const { run_id } = await stream.until('tool.output');
  expect(await refusal()).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('unfinished run'),
  });
  await api.post(`/v1/runs/${run_id}/cancel`);
  expect(await api.events(session, 'session.rewound')).toEqual([]);
});

test('background commands end with their session, also in a workspace that stays', async () => {
  const { api } = await tenon.tenant();
  const shells = [
    await shellOf(api),
    await shellOf(api, { workspace: 'w' }),
    await shellOf(api, { workspace: 'w' }),
  ];
  const sleeps = shells.map(uniqueSleep);
  const running = () => sleeps.map((sleep) => processesWith(sleep).length);
  for (const [index, shell] of shells.entries()) await shell.background(`touch ${index}; ${sleeps[index]}`);
  await expect.poll(running).toEqual([1, 1, 1]);
  const own = await workspaceFolder(tenon, shells[0].session);
  for (const { session } of shells.slice(0, 2)) await api.delete(`/v1/sessions/${session}`);
  await expect.poll(running).toEqual([0, 0, 1]);
  await expect.poll(() => existsSync(own)).toBe(false);
  expect((await shells[2].exec('ls')).output).toBe('1\n2\n');
});
