import { readFileSync, writeFileSync } from 'node:fs';
import { Bus, openWire } from '@tenon/bus';
import { attachResources, recoverTool, runIsolated, runTool } from '@tenon/contracts';
import { Environment, randomToken } from '@tenon/runtime';
import { processesWith, uniqueSleep, useTenon } from '@tenon/testing';
import { expect, onTestFinished, test } from 'vitest';
import { shellOf, workspaceFolder } from './shell.ts';

// Under Landlock, no namespace cleans up after a killed executor.
const tenon = useTenon({ split: true, variables: { TENON_SANDBOX: 'landlock' } });

/** Talks to the executor as the session service does, in a workspace of its own. */
async function executor() {
  const wire = await openWire(new Environment(tenon.planeVariables('control')));
  const bus = new Bus(wire);
  onTestFinished(() => (bus.close(), wire.close()));
  const ref = { tenant: 'tenant', workspace: randomToken(), session: 'session' };
  const call = (procedure, input) => bus.call(procedure, { ...ref, ...input }, { plane: 'pool' });
  return { call, exec: (call_id, command) => call(runTool, { call_id, name: 'exec', input: { command } }) };
}

test('a call that is sent again, while it runs or afterwards, runs once and gives the same result', async () => {
  const { call, exec } = await executor();
  const append = () => exec('a', 'echo line >> log; echo $RANDOM$RANDOM');
  const results = [
    ...(await Promise.all([append(), append(), append()])),
    await append(),
    await call(recoverTool, { call_id: 'a' }),
  ];
  expect(results).toEqual(Array(5).fill({ status: 'ok', output: results[0].output }));
  expect((await exec('b', 'cat log')).output).toBe('line\n');
});

test('an id that recovery has closed is never run', async () => {
  const { call, exec } = await executor();
  const closed = await call(recoverTool, { call_id: 'late' });
  expect(closed.output).toContain('did not run');
  expect(await exec('late', 'touch ran')).toEqual(closed);
  expect((await exec('b', 'ls')).output).toBe('[No output.]');
});

test('attached files are read-only to commands, and are sent only when their digest is new', async () => {
  const { call, exec } = await executor();
  const attach = (digest, files) => call(attachResources, { name: 'skills/pdf', digest, files });
  expect(await attach('1')).toBe(false);
  await attach('1', { old: '' });
  await attach('2', { 'bin/run': btoa('#!/bin/sh\necho ran') });
  expect([await attach('1'), await attach('2')]).toEqual([false, true]);
  const { output } = await exec(
    'a',
    '../resources/skills/pdf/bin/run; cd $TENON_RESOURCES/skills/pdf; rm -rf bin 2> /dev/null; touch new 2> /dev/null; ls',
  );
  expect(output).toBe('ran\nbin\n');
});

test('an isolated script gets files and gives files back, but never follows a link for them', async () => {
  const { call } = await executor();
  const run = (script) =>
    call(runIsolated, {
      script,
      args: ['a b'],
      files: { in: btoa('data') },
      collect: 'out',
      hosts: [],
      egress_allow: [],
      timeout_ms: 60_000,
    });
  expect(await run('mkdir out; cp in "out/$1"; ln -s ../in out/link')).toEqual({
    ok: true,
    output: '',
    files: { 'a b': btoa('data') },
  });
  expect(await run('echo no; false')).toEqual({ ok: false, output: 'no\n[Exit code 1.]', files: {} });
  await expect(run(`ln -s ${tenon.home}/run out`)).rejects.toThrow('leads outside');
});

async function startAppending(then) {
  const { api } = await tenon.tenant();
  const shell = await shellOf(api);
  const stream = await shell.start(`echo line >> log; echo appended; ${then}`, { timeout_ms: 600_000 });
  const { run_id } = await stream.until('tool.output');
  const folder = await workspaceFolder(tenon, shell.session);
  async function outcome() {
    await api.settled(run_id);
    const results = await api.events(shell.session, 'tool.completed');
    return {
      results: results.map(({ data: { status, output } }) => [status, output]),
      log: readFileSync(`${folder}/log`, 'utf8'),
    };
  }
  return { shell, folder, outcome };
}

test('when the executor is killed, its commands end, and the call is unknown and not repeated', async () => {
  const sleep = uniqueSleep();
  const { shell, outcome } = await startAppending(`setsid ${sleep} & ${sleep}`);
  await expect.poll(() => processesWith(sleep)).toHaveLength(2);
  tenon.kill('tool-executor');
  expect(await outcome()).toEqual({
    results: [['unknown', expect.stringContaining('outcome is unknown')]],
    log: 'line\n',
  });
  await expect.poll(() => processesWith(sleep)).toEqual([]);
  expect((await shell.exec('cat log')).output).toBe('line\n');
});

test('when the session service is killed, the command goes on, and the run gets its true result', async () => {
  const { folder, outcome } = await startAppending('until [ -e go ]; do sleep 0.05; done; echo finished');
  const killed = tenon.pid('session');
  tenon.kill('session');
  await expect.poll(() => tenon.pid('session')).not.toBe(killed);
  await tenon.untilReady();
  writeFileSync(`${folder}/go`, '');
  expect(await outcome()).toEqual({ results: [['ok', 'appended\nfinished\n']], log: 'line\n' });
});
