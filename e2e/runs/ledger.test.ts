import { gate, sql, steps, useTenon } from '@tenon/testing';
import { Client } from 'pg';
import { expect, test } from 'vitest';

const tenon = useTenon();

const append = (word) => ({
  name: 'edit_file',
  input: { path: 'log', old_text: '.', new_text: ` ${word}.` },
});

/**
 * Fails one write of a tenant's run as a lost connection would, and ends its lease soon after. To the rest
 * of the system, that is a worker that died at this very write.
 */
async function dieAtEvent(tenant, seq) {
  await tenon.sql(`
    create sequence once_${tenant}; grant usage on once_${tenant} to tenon_service;
    create function die_${tenant}() returns trigger language plpgsql as $$ begin
      if nextval('once_${tenant}') = 1 then raise exception 'the worker dies' using errcode = '08006'; end if;
      return new;
    end $$;
    create trigger die_${tenant} before insert on events for each row
      when (new.tenant_id = '${tenant}' and new.seq = ${seq}) execute function die_${tenant}()`);
}

// Events 1 to 5 write the file, and 6 and 7 start the run. Each later write begins with one of these.
test.concurrent.for([8, 10, 12, 14, 15])(
  'a worker that dies at event %i leaves one result for each call, and no effect twice',
  async (seq, { expect }) => {
    const { api, id, model } = await tenon.tenant({
      script: steps({ calls: ['one', 'two', 'three'].map(append) }, 'done'),
    });
    const session = await api.session();
    await api.tool(session, 'write_file', { path: 'log', content: 'log.' });
    await dieAtEvent(id, seq);

    const run = await api.ask(session, 'go');
    expect(run.output).toBe('done');
    expect(await tenon.sql('select recoveries from runs where id = $1', [run.id])).toEqual([
      { recoveries: 1 },
    ]);
    expect(await tenon.sql('select status from tool_calls where run_id = $1', [run.id])).toEqual(
      Array(3).fill({ status: 'ok' }),
    );
    expect((await api.tool(session, 'read_file', { path: 'log' })).output).toBe('log one two three.');
    expect(model.objections).toEqual([]);
  },
);

test('when workers are scarce, the tenant with the fewest running runs is served first', async () => {
  const [busy, quiet] = [await tenon.tenant(), await tenon.tenant()];
  const queue = async ({ api, id }, status, age) =>
    `insert into runs (tenant_id, id, session_id, owner, position, after_seq, kind, status, caller, usage, created_at)
     values ('${id}', '${status}', '${await api.session()}', 'tenant', 1, 0, 'agent', '${status}', '{}', '{}', now() - interval '${age}');`;
  const rows = [
    await queue(busy, 'running', '2 hours'),
    await queue(busy, 'queued', '1 hour'),
    await queue(quiet, 'queued', '1 second'),
  ];
  // Never committed, so that no worker takes these runs first.
  const [{ next }] = await sql(tenon.postgres.owner, `begin; ${rows.join('')} select next_in_turn() as next`);
  expect(next.tenant_id).toBe(quiet.id);
});

test('a run whose row is locked does not hold up the renewal of other leases', async () => {
  const held = gate();
  const { api } = await tenon.tenant({ script: () => ({ text: [held, 'ok'] }) });
  const start = async () => (await api.post(`/v1/sessions/${await api.session()}/runs`, { input: 'hi' })).id;
  const [locked, other] = [await start(), await start()];
  const locker = new Client(tenon.postgres.owner);
  await locker.connect();
  await locker.query(`begin; select from runs where id = '${locked}' for update`);
  const expiry = async () =>
    (await tenon.sql('select lease_expires_at from runs where id = $1', [other]))[0].lease_expires_at;
  const before = await expiry();
  await expect.poll(async () => (await expiry()) > before).toBe(true);
  await locker.end();
  held.open();
  expect((await api.settled(other)).output).toBe('ok');
});
