import { globSync } from 'node:fs';
import { gate, steps, useTenon } from '@tenon/testing';
import { expect, test } from 'vitest';
import { byTask, call, childrenOf, delegate, taskOf } from './family.ts';

const tenon = useTenon({ split: true });

test('killing session while three children run loses and repeats nothing', async () => {
  const held = gate();
  const tasks = ['a', 'b', 'slow', 'late'];
  const append = (task) => `echo ${task} >> ${task}.txt`;
  const applyAll = ({ results }) => ({
    calls: Array.from(results[0].matchAll(/run_id (run_\w+)/g), ([, run_id]) => ({
      name: 'apply_patch',
      input: { run_id },
    })),
  });
  const {
    id: tenant,
    api,
    model,
  } = await tenon.tenant({
    script: byTask({
      go: steps(delegate(...tasks), applyAll, 'All done.'),
      slow: steps(call('exec', { command: `${append('slow')}; sleep 3` }), { text: [held, 'Done.'] }),
      '*': steps(({ input }) => call('exec', { command: append(input) }), { text: [held, 'Done.'] }),
    }),
  });
  const session = await api.session();
  const { id } = await api.post(`/v1/sessions/${session}/runs`, { input: 'go' });
  const ledger = () =>
    tenon.sql(`select status from tool_calls where tenant_id = $1 and name = 'exec'`, [tenant]);
  await expect.poll(() => model.requests.filter(({ step }) => step === 1).length).toBeGreaterThanOrEqual(2);
  await expect.poll(ledger).toHaveLength(3);
  // Once the executor has journalled all three, the slow command runs on whatever happens to session.
  await expect.poll(() => globSync(`${tenon.home}/volume/journal/${tenant}/*/*`)).toHaveLength(3);

  tenon.kill('session');
  held.open();
  await expect
    .poll(() => tenon.sql('select output from runs where id = $1', [id]), { timeout: 90_000 })
    .toEqual([{ output: 'All done.' }]);

  const children = await childrenOf(api, session);
  expect(children.map(({ input }) => input)).toEqual(tasks);
  expect(await tenon.sql('select from runs where tenant_id = $1', [tenant])).toHaveLength(5);
  expect(await tenon.sql('select from runs where tenant_id = $1 and recoveries > 0', [tenant])).toHaveLength(
    3,
  );
  expect((await api.events(session, 'child.ended')).map(({ data }) => data.status)).toEqual(
    tasks.map(() => 'completed'),
  );
  expect(await ledger()).toEqual(tasks.map(() => ({ status: 'ok' })));
  expect(model.requests.filter((asked) => taskOf(asked) === 'go')).toHaveLength(3);
  expect((await api.tool(session, 'exec', { command: 'cat *.txt' })).output.trim()).toBe('a\nb\nlate\nslow');
});
