import { existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Api, Launched, providerKey, steps, tenonBin, testPort, useTenon } from '@tenon/testing';
import { beforeAll, expect, onTestFinished, test } from 'vitest';

const tenon = useTenon({ embeddedPostgres: true, variables: { TENON_EGRESS_ALLOW: '' } });
const servers = ['postgres', 'valkey', 'nats'];
const owner = () => new Api(tenon.url, readFileSync(join(tenon.home, 'keys/default'), 'utf8').trim());
const isAlive = (pid) => existsSync(`/proc/${pid}/cwd`);

async function finished(launched) {
  return { code: await launched.exited, stdout: launched.stdout, stderr: launched.stderr };
}

let firstWelcome;
beforeAll(async () => {
  firstWelcome = tenon.launcher.stdout;
  const { url } = tenon.provider.serve(
    steps(({ input }) => (input === 'fail' ? { status: 400, message: 'no good' } : `Heard: ${input}`)),
  );
  Object.assign(tenon.variables, {
    TENON_PROVIDER_URL: url,
    TENON_PROVIDER_KEY: providerKey,
    TENON_MODEL: 'small:1b',
  });
  await tenon.restart();
});

test('the request that it prints works when pasted, and no key is printed or readable by others', async () => {
  expect(firstWelcome).toContain('No model is set up yet');
  const pasted = tenon.launcher.stdout.split('A first request:')[1].split('Ctrl-C')[0];
  expect(JSON.parse((await finished(new Launched('bash', ['-c', pasted], {}))).stdout).output).toBe(
    'Heard: Hello',
  );
  expect(tenon.launcher.stdout + tenon.launcher.stderr).not.toContain(owner().key);
  expect(statSync(join(tenon.home, 'keys/master')).mode & 0o077).toBe(0);
});

test('tenon run prints one answer, takes a pipe, and fails with the cause', async () => {
  const shell = (line) =>
    finished(
      new Launched('bash', ['-c', line.replace('tenon', `${process.execPath} ${tenonBin}`)], {
        TENON_HOME: tenon.home,
      }),
    );
  expect(await shell('tenon run "hello there"')).toEqual({
    code: 0,
    stdout: 'Heard: hello there\n',
    stderr: '',
  });
  expect((await shell('printf piped | tenon run explain')).stdout).toBe('Heard: explain\n\npiped\n');
  expect(await shell('printf fail | tenon run')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^tenon: .*no good\n$/),
  });
});

test('the address from the environment is open to that provider alone', async () => {
  const api = owner();
  const { name: _name, ...provider } = await api.get('/v1/providers/default');
  await api.put('/v1/providers/copy', provider);
  expect((await api.ask(await api.session({ model: 'copy:small:1b' }), 'hi')).error.code).toBe(
    'egress_refused',
  );
  await api.delete('/v1/providers/copy');
});

test('the tenant plane gets no database, queue or key', () => {
  expect(
    Object.keys(tenon.planeVariables('tenant')).filter((name) => /DATABASE|REDIS|KEY|SEED/.test(name)),
  ).toEqual([]);
  expect(tenon.planeVariables('tenant').TENON_NATS_CREDENTIAL).not.toBe(
    tenon.planeVariables('control').TENON_NATS_CREDENTIAL,
  );
});

test('Postgres is restarted when it dies', async () => {
  const session = await owner().session();
  tenon.kill('postgres');
  await expect
    .poll(
      async () =>
        (await owner().request('POST', `/v1/sessions/${session}/runs`, { input: 'back', wait: true })).body
          .output,
      { timeout: 60_000 },
    )
    .toBe('Heard: back');
});

test('a start after kill -9 of the launcher recovers, with all that was stored', async () => {
  const session = await owner().session({ title: 'kept' });
  const orphans = servers.map((name) => tenon.pid(name));
  await tenon.restart('SIGKILL');
  expect(orphans.filter(isAlive)).toEqual([]);
  expect((await owner().get(`/v1/sessions/${session}`)).title).toBe('kept');
});

test.each([
  ['the port is taken', { TENON_HOME: () => join(tenon.home, 'second') }, 'Set TENON_PORT'],
  ['a variable is wrong', { TENON_PORT: () => 'eighty' }, 'TENON_PORT: '],
  ['a model is named without a provider', { TENON_PROVIDER_URL: () => '' }, 'TENON_PROVIDER_URL: not set'],
  ['the home is in use', {}, 'already running'],
])('it says so when %s', async (_name, changes, message) => {
  const variables = Object.fromEntries(Object.entries(changes).map(([name, value]) => [name, value()]));
  expect(await finished(Launched.tenon(['up'], { ...tenon.variables, ...variables }))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

test('a service refuses to start under another master key, or without a variable that it needs', async () => {
  const serve = (variables) =>
    finished(Launched.tenon(['serve', 'model-router'], { ...tenon.planeVariables('control'), ...variables }));
  expect(await serve({ TENON_MASTER_KEY: 'x'.repeat(40) })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('TENON_MASTER_KEY is not the key'),
  });
  expect(await serve({ TENON_DATABASE_URL: '' })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('TENON_DATABASE_URL: not set'),
  });
});

test('without micromamba it turns to Docker if an engine answers, and otherwise says what to install', async () => {
  const bin = join(tenon.home, 'bin');
  mkdirSync(bin);
  const bare = {
    ...tenon.variables,
    PATH: bin,
    TENON_HOME: join(tenon.home, 'bare'),
    TENON_CACHE: join(tenon.home, 'cache'),
    TENON_NATS_URL: tenon.planeVariables('control').TENON_NATS_URL,
    TENON_PORT: String(await testPort()),
  };
  expect(await finished(Launched.tenon(['up'], bare))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('micro.mamba.pm/install.sh'),
  });

  writeFileSync(join(bin, 'docker'), '#!/bin/sh\necho "docker $*"\n', { mode: 0o755 });
  expect((await finished(Launched.tenon(['up'], bare))).stdout).toMatch(
    /^docker compose --env-file \S+ --file \S+docker\/compose.yaml up/,
  );
  expect(readFileSync(join(bare.TENON_HOME, 'compose.env'), 'utf8')).toMatch(/^POSTGRES_PASSWORD=\w{48}$/m);
});

test('Ctrl-C stops everything', async () => {
  const pids = servers.map((name) => tenon.pid(name));
  await tenon.launcher.stop('SIGINT');
  expect(tenon.launcher.process.exitCode).toBe(0);
  expect(pids.filter(isAlive)).toEqual([]);
  expect(existsSync(join(tenon.home, 'run/url'))).toBe(false);
});

test('the address that a killed launcher left is forgotten, also by a start that fails', async () => {
  const file = join(tenon.home, 'run/url');
  writeFileSync(file, tenon.url);
  const taken = { ...tenon.variables, TENON_PORT: new URL(tenon.variables.TENON_PROVIDER_URL).port };
  expect((await finished(Launched.tenon(['up'], taken))).stderr).toContain('Set TENON_PORT');
  expect(existsSync(file)).toBe(false);
});

test('a set-up step says whose lock it waits for, and takes one that was left under its own pid', async () => {
  const [own, held] = [join(tenon.home, 'own.lock'), join(tenon.home, 'held.lock')];
  symlinkSync(String(process.pid), held);
  const script = `
    import { symlinkSync } from 'node:fs';
    import { lock } from '${new URL('../../bin/setup/lock.js', import.meta.url).href}';
    symlinkSync(String(process.pid), '${own}');
    lock('${own}');
    lock('${held}');`;
  const step = new Launched(process.execPath, ['--input-type=module', '--eval', script], {});
  onTestFinished(() => step.stop());
  await step.untilPrinted('waiting');
  rmSync(held);
  expect(await finished(step)).toMatchObject({
    code: 0,
    stderr: `tenon: waiting for process ${process.pid}, which holds ${held}\n`,
  });
});
