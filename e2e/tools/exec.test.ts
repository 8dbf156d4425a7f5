import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { processesWith, steps, uniqueSleep, useTenon } from '@tenon/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { shellOf, workspaceFolder } from './shell.ts';

describe.each(['bubblewrap', 'landlock'])('under %s', (backend) => {
  const tenon = useTenon({
    variables: { TENON_SANDBOX: backend, TENON_SANDBOX_DISK_MB: '30', PRIVATE_TO_SERVICE: 'classified' },
  });

  test('a model runs a command on the files that it wrote, and reads the result', async () => {
    const { api } = await tenon.tenant({
      script: steps(
        { calls: [{ name: 'write_file', input: { path: 'src/a.js', content: 'console.log(6 * 7)' } }] },
        {
          calls: [
            {
              name: 'exec',
              input: { command: 'node src/a.js | tee -a src/a.js src/b; echo oops >&2; exit 2' },
            },
          ],
        },
        ({ results }) => results[0],
      ),
    });
    const session = await api.session();
    expect((await api.ask(session, 'go')).output).toContain('42\noops\n[Exit code 2.]');
    expect((await api.tool(session, 'read_file', { path: 'src/b' })).output).toBe('42\n');
  });

  test('a command reads no other workspace, nothing of the home folder, and none of the service’s variables', async () => {
    const { api } = await tenon.tenant();
    const [ann, bob] = [await shellOf(api.as('ann')), await shellOf(api.as('bob'))];
    await ann.exec('echo classified > notes');
    const targets = [
      `${await workspaceFolder(tenon, ann.session)}/notes`,
      `${tenon.home}/run/control.env`,
      `/proc/${tenon.launcher.process.pid}/environ`,
    ];
    for (const target of targets) expect(readFileSync(target, 'utf8')).toMatch(/classified|TENON_MASTER_KEY/);
    const { output } = await bob.exec(
      `cat ${targets.join(' ')} ../checkpoints.json; env; ls -R ${tenon.home}/run ${tenon.home}/volume/workspaces/*; echo done`,
    );
    expect(output).toContain('done');
    expect(output).not.toMatch(/classified|TENON_|notes\n|tenant\.env|fingerprint/);
  });

  test('an agent’s grants reach its commands, and their secrets reach no client', async () => {
    const server = createServer(({ headers }, response) =>
      response.end(`allowed: ${headers.authorization === 'Bearer sk-very-secret'}`),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const at = `127.0.0.1:${server.address().port}`;
    const sandbox = {
      hosts: [at],
      env: { AUTH: 'Bearer ${secret:k8s}', REGION: 'eu-west-1', API_TOKEN: 'a-literal-token' },
      files: { '.kube/config': 'token: ${secret:k8s}\n' },
    };
    const { api, admin } = await tenon.tenant({ tenant: { egress_allow: [at] }, agent: { sandbox } });
    const shell = await shellOf(api);
    expect((await shell.exec('true')).output).toContain('the secret "k8s", which is not set');
    await admin.put('/v1/secrets/k8s', { value: 'sk-very-secret' });
    await admin.put('/v1/secrets/other', { value: 'never-granted' });
    expect((await api.get('/v1/agents/default')).sandbox.env).toMatchObject({
      REGION: 'eu-west-1',
      API_TOKEN: expect.stringContaining('${secret:'),
    });

    const stream = await shell.start(`cat ~/.kube/config; echo $REGION $API_TOKEN
      node --no-warnings -e "fetch('http://${at}', { headers: { authorization: process.env.AUTH } }).then((r) => r.text()).then(console.log)"
      for text in "$AUTH" $(echo detnarg-reven | rev); do for ((i = 0; i < \${#text}; i += 5)); do printf %s "\${text:i:5}"; sleep 0.05; done; done`);
    const events = await stream.untilEnded();
    const expected =
      'token: [secret k8s]\neu-west-1 [secret agents.default.sandbox.env.API_TOKEN]\nallowed: true\nBearer [secret k8s][secret other]';
    expect(
      stream
        .ofType('tool.output')
        .map(({ data }) => data.text)
        .join(''),
    ).toBe(expected);
    expect(stream.ofType('tool.completed')[0].data.output).toBe(expected);
    expect(JSON.stringify(events)).not.toMatch(/very-secret|never-granted/);
  });

  test('output is live, and a cancel ends every process', async () => {
    const { api } = await tenon.tenant();
    const sleep = uniqueSleep();
    const stream = await (
      await shellOf(api)
    ).start(`trap '' TERM; setsid ${sleep} & echo working; ${sleep}`, { timeout_ms: 600_000 });
    const { run_id, data } = await stream.until('tool.output');
    expect(data.text).toBe('working\n');
    await expect.poll(() => processesWith(sleep)).toHaveLength(2);
    await api.post(`/v1/runs/${run_id}/cancel`);
    await stream.until('run.cancelled');
    expect(stream.ofType('tool.completed')[0].data).toMatchObject({
      status: 'cancelled',
      output: 'working\n[The command was stopped.]',
    });
    expect(processesWith(sleep)).toEqual([]);
  });

  test('a lingering child, a timeout and endless output each end with a clear result', async () => {
    const shell = await shellOf((await tenon.tenant()).api);
    const sleep = uniqueSleep();
    expect(await shell.exec(`${sleep} & echo started`)).toEqual({ status: 'ok', output: 'started\n' });
    expect(await shell.exec(sleep, { timeout_ms: 100 })).toEqual({
      status: 'error',
      output: expect.stringContaining('time limit of 100 ms'),
    });
    expect(processesWith(sleep)).toEqual([]);
    const { output } = await shell.exec('yes');
    expect(output).toMatch(/\[The command was stopped: it passed the output limit of 10 MB.\]$/);
    expect(output.length).toBeLessThanOrEqual(50_000);
  });

  test('the model gets the head and tail of long output, and the rest stays in the workspace', async () => {
    const shell = await shellOf((await tenon.tenant()).api);
    const { output } = await shell.exec('seq 100000');
    expect(output).toMatch(/^1\n2\n[^]*\n99999\n100000\n$/);
    expect(output.length).toBeLessThanOrEqual(50_000);
    const [, path] = /The whole output is in (\S+)\.\]/.exec(output);
    expect((await shell.exec(`seq 100000 | cmp - ${path} && printf 'same \\xff\\0 é'`)).output).toBe(
      'same \uFFFD\uFFFD é',
    );
  });

  test('a workspace over its size takes no more until files are removed', async () => {
    const shell = await shellOf((await tenon.tenant()).api);
    await shell.exec('for i in 1 2; do head -c 20000000 /dev/zero > $i; done');
    const write = async () => (await shell.call('write_file', { path: 'a', content: 'a' })).output;
    await expect.poll(write).toContain('over its limit of 30 MB');
    expect((await shell.exec('echo more > b')).output).toContain('limit of 30 MB');
    await shell.exec('rm 1');
    expect(await write()).toContain('Wrote');
  });

  test('a background command is started, read and stopped, by its own session alone', async () => {
    const { api } = await tenon.tenant();
    const [shell, other] = [
      await shellOf(api, { workspace: 'shared' }),
      await shellOf(api, { workspace: 'shared' }),
    ];
    const sleep = uniqueSleep();
    const id = await shell.background(`echo one; until [ -e go ]; do sleep 0.02; done; echo two; ${sleep}`);
    const read = async (offset) =>
      (await shell.call('read_background', { id, offset, wait_ms: 60_000 })).output;
    expect(await read(0)).toBe('one\n[Still running.]\n[Go on with offset 4.]');
    await other.exec('touch go');
    expect(await read(4)).toMatch(/^two\n/);
    expect((await other.call('stop_background', { id })).output).toContain('has no background command');
    expect((await shell.call('read_background', {})).output).toMatch(
      new RegExp(`^${id}: "echo one.* Still running.$`),
    );
    await shell.call('stop_background', { id });
    expect(processesWith(sleep)).toEqual([]);
    expect(await read(0)).toBe('one\ntwo\n[The command was stopped.]');
  });
});
