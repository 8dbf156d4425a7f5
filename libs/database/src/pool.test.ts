import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { translateError } from './errors.ts';
import { openPool } from './pool.ts';

/** A pool that reaches Postgres through a relay, and whose lookout beats only when the test says so. */
async function relayedPool() {
  const url = new URL(inject('postgres').superuser.replace(/\/tenon$/, '/postgres'));
  const { port, hostname } = url;
  const relay = { frozen: false, connections: 0, greeted: 0 };
  const server = createServer((near) => {
    const far = connect(Number(port), hostname).once('data', () => relay.greeted++);
    relay.connections++;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', (bytes) => relay.frozen || to.write(bytes));
      from.on('error', () => {}).on('close', () => to.destroy());
    }
    near.on('close', () => relay.connections--);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.port = String(server.address().port);

  const timers = vi.spyOn(globalThis, 'setInterval').mockReturnValue({ unref: () => undefined });
  const pool = openPool(url.href, 2);
  const [[oneBeat]] = timers.mock.calls;
  timers.mockRestore();
  onTestFinished(() => pool.end().finally(() => server.close()));
  const beat = (times) => Array.from({ length: times }, () => oneBeat());
  return { relay, beat, pool, query: (text) => pool.query(text).catch(translateError) };
}

test('queries fail as unavailable while Postgres is silent, and work again once it answers', async () => {
  const { relay, beat, query } = await relayedPool();
  await query('select');
  relay.frozen = true;
  const waiting = query('select').catch((error) => error);
  await new Promise(setImmediate);
  // Beats that pass before the knock has an address to go to, as with a slow DNS server, bring no verdict.
  beat(11);
  await expect.poll(() => relay.connections).toBe(2);
  beat(8);
  expect(await waiting).toMatchObject({ code: 'unavailable' });
  await expect(query('select')).rejects.toMatchObject({ code: 'unavailable' });

  relay.frozen = false;
  await expect
    .poll(() =>
      query('select').then(
        () => true,
        () => void beat(1),
      ),
    )
    .toBe(true);
});

test('a query that is only slow is left to finish', async () => {
  const { relay, beat, pool, query } = await relayedPool();
  const holder = await pool.connect();
  await holder.query('select pg_advisory_lock(503)');
  const slow = query('select pg_advisory_xact_lock(503)');
  await expect.poll(() => relay.greeted).toBe(2);
  beat(3);
  await expect.poll(() => relay).toMatchObject({ greeted: 3, connections: 2 });
  beat(8);
  await holder.query('select pg_advisory_unlock(503)');
  holder.release();
  expect((await slow).rowCount).toBe(1);
});

test('a transaction that its replica has left open is ended, which counts as an outage', async () => {
  const { pool } = await relayedPool();
  const client = await pool.connect();
  const { rows } = await client.query('show idle_in_transaction_session_timeout');
  expect(rows).toEqual([{ idle_in_transaction_session_timeout: '15s' }]);
  const ended = once(
    client.on('error', () => {}),
    'error',
  );
  await client.query('begin; set local idle_in_transaction_session_timeout = 1');
  const [error] = await ended;
  client.release(true);
  expect(() => translateError(error)).toThrow('Postgres is not available.');
});

test('work that outlasts its service’s pool counts as an outage, so that another replica does it', async () => {
  const pool = openPool(inject('postgres').service, 1);
  await pool.end();
  await expect(pool.query('select').catch(translateError)).rejects.toMatchObject({ code: 'unavailable' });
});
