import { findExecutor, procedure, TenonError } from '@tenon/contracts';
import { gate, startTestNats } from '@tenon/testing';
import { connect, jwtAuthenticator } from 'nats';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { BusServer } from './bus-server.ts';
import { Bus } from './bus.ts';
import { issueCredential, parseCredential } from './credentials.ts';
import { Wire } from './wire.ts';

let nats;
let bus;
const opened = [];

async function open(plane) {
  const wire = await Wire.open(nats.url, parseCredential(await issueCredential(nats.accountSeed, plane)));
  opened.push(wire);
  return wire;
}

async function serve(identity, handlers) {
  const wire = await open(identity.plane);
  const server = new BusServer(wire, identity);
  for (const [name, handler] of Object.entries(handlers)) server.addHandler(name, handler);
  await server.listen(() => {});
  return { server, wire };
}

beforeAll(async () => {
  nats = await startTestNats();
  bus = new Bus(await open());
});
afterAll(async () => {
  bus.close();
  for (const wire of opened) await wire.close();
  await nats.stop();
});

test('bodies larger than NATS carries cross in both directions, among several replicas', async () => {
  const handlers = { echo: async (text, { emit }) => (emit(text), text) };
  await serve({ service: 'session' }, handlers);
  await serve({ service: 'session' }, handlers);
  const echoes = Array.from({ length: 6 }, async (_, n) => {
    const text = `${n}备`.repeat(700_000);
    const chunks = [];
    const answer = await bus.call(procedure('session', 'echo'), text, {
      onChunk: (chunk) => chunks.push(chunk),
    });
    return answer === text && chunks.join() === text;
  });
  expect(await Promise.all(echoes)).toEqual(Array(6).fill(true));
});

test('a replica that wakes from a pause leaves undone what its caller has given up', async () => {
  const done = [];
  await serve({ service: 'scheduler' }, { put: async (value) => done.push(value) });
  const put = (value, signal) => bus.call(procedure('scheduler', 'put'), value, { signal });
  const now = performance.now.bind(performance);
  using _ = vi.spyOn(performance, 'now').mockImplementation(() => now() + 60_000);
  const giveUp = new AbortController();
  const stale = put('stale', giveUp.signal).catch(() => {});
  giveUp.abort();
  await Promise.all([stale, put('wanted')]);
  expect(done).toEqual(['wanted']);
});

test('a cancel reaches the handler, and an error keeps its code', async () => {
  const seen = gate();
  const wait = async (_input, { signal, emit }) => {
    emit('waiting');
    await new Promise((resolve) => signal.addEventListener('abort', resolve));
    if (signal.reason.code === 'cancelled') seen.open();
  };
  await serve(
    { service: 'gateway' },
    { wait, refuse: () => Promise.reject(new TenonError('conflict', 'No.')) },
  );
  const abort = new AbortController();
  const options = { signal: abort.signal, onChunk: () => abort.abort(new TenonError('cancelled', 'Stop.')) };
  await expect(bus.call(procedure('gateway', 'wait'), null, options)).rejects.toThrow('Stop.');
  await seen;
  await expect(bus.call(procedure('gateway', 'refuse'), null)).rejects.toMatchObject({
    code: 'conflict',
    message: 'No.',
  });
});

test('a call fails as unavailable when nobody serves it, or its server vanishes', async () => {
  await expect(bus.call(procedure('model-router', 'hang'), null)).rejects.toThrow('is not running');
  const { wire } = await serve({ service: 'model-router' }, { hang: () => wire.close().then(gate) });
  await expect(bus.call(procedure('model-router', 'hang'), null)).rejects.toMatchObject({
    code: 'unavailable',
  });
});

test('what the tenant plane answers is checked like outside input', async () => {
  await serve({ service: 'tool-executor', plane: 't.good' }, { findExecutor: async () => 'one' });
  await serve({ service: 'tool-executor', plane: 't.bad' }, { findExecutor: async () => 'a.>' });
  expect(await bus.call(findExecutor, null, { plane: 't.good' })).toBe('one');
  await expect(bus.call(findExecutor, null, { plane: 't.bad' })).rejects.toThrow('answered badly');
});

test.each(['t.a', 'pool'])('NATS refuses the credential of %s any subject but its own', async (plane) => {
  const { jwt, seed } = parseCredential(await issueCredential(nats.accountSeed, plane));
  const client = await connect({
    servers: nats.url,
    authenticator: jwtAuthenticator(jwt, Buffer.from(seed)),
  });
  const refused = [];
  void (async () => {
    for await (const { permissionContext } of client.status())
      if (permissionContext) refused.push(permissionContext.subject);
  })();
  const foreign = ['cp.in.session.call.any', 'cp.topic.x', 't.b.in.x', 't.b.out.x', '_INBOX.x'];
  const [cannotRead, cannotWrite] = [
    [...foreign, '>', 't.*.in.>', `${plane}.out.>`],
    [...foreign, `${plane}.in.x`],
  ];
  for (const subject of [`${plane}.in.>`, ...cannotRead]) client.subscribe(subject, { callback: () => {} });
  for (const subject of [`${plane}.out.x`, ...cannotWrite]) client.publish(subject);
  await expect.poll(() => refused).toEqual([...cannotRead, ...cannotWrite]);
  await client.close();
  await expect(connect({ servers: nats.url })).rejects.toThrow('Authorization');
});

test('a client waits for a NATS that is down, however long, and then carries on', async () => {
  await serve({ service: 'tool-executor', plane: 't.patient' }, { findExecutor: async () => 'here' });
  const reconnected = new Promise((resolve) => bus.onReconnect(resolve));
  // Longer than the client's default of ten attempts would last at this retry interval.
  const late = nats.interrupt(4000).then(() => 'back');
  await expect.poll(() => opened[0].connected).toBe(false);
  await expect(bus.call(findExecutor, null, { plane: 't.patient' })).rejects.toThrow('NATS is not reachable');
  const startedMeanwhile = open();
  await Promise.all([late, reconnected]);
  expect((await startedMeanwhile).connected).toBe(true);
  await expect.poll(() => bus.call(findExecutor, null, { plane: 't.patient' })).toBe('here');
});
