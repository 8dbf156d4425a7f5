import { createAccount, decode } from '@nats-io/jwt';
import { procedure } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { startTestNats } from '@tenon/testing';
import { afterAll, expect, test } from 'vitest';
import { BusServer } from './bus-server.ts';
import { Bus } from './bus.ts';
import { issueCredential, parseCredential } from './credentials.ts';
import { Wire } from './wire.ts';

const nats = await startTestNats();
afterAll(() => nats.stop());

const credential = async (plane?, seconds?) =>
  parseCredential(await issueCredential(nats.accountSeed, plane, seconds));

test('no call is lost, repeated or reordered while its server changes credentials', async () => {
  const [control, wire] = [
    await Wire.open(nats.url, await credential()),
    await Wire.open(nats.url, await credential('t.a')),
  ];
  const server = new BusServer(wire, { service: 'tool-executor', plane: 't.a' });
  const served = [];
  server.addHandler('count', async ({ n, padding }, { emit }) => {
    served.push(n);
    for (let chunk = 0; chunk < 20; chunk++) await pause(1).then(() => emit(chunk));
    return padding.length;
  });
  await server.listen(() => {});
  const bus = new Bus(control);
  const asIs = { parse: (value) => value };
  const count = { ...procedure('tool-executor', 'count'), schemas: { output: asIs, chunk: asIs } };

  let [renewing, sent] = [true, 0];
  const callers = [0, 0, 0, 0, 0, 2_500_000].map(async (size) => {
    while (renewing) {
      const chunks = [];
      const input = { n: sent++, padding: 'x'.repeat(size) };
      expect(await bus.call(count, input, { plane: 't.a', onChunk: (chunk) => chunks.push(chunk) })).toBe(
        size,
      );
      expect(chunks).toEqual([...Array(20).keys()]);
    }
  });
  for (let n = 0; n < 15; n++) await wire.renew(nats.url, await credential('t.a'));
  renewing = false;
  await Promise.all(callers);

  expect(served.toSorted((a, b) => a - b)).toEqual([...Array(sent).keys()]);
  bus.close();
  await server.close();
  await Promise.all([control.close(), wire.close()]);
});

test('NATS ends a credential that has expired, and a new one brings the subscriptions back', async () => {
  const [control, wire] = [
    await Wire.open(nats.url, await credential()),
    await Wire.open(nats.url, await credential('t.b', 3)),
  ];
  const received = [];
  wire.listen('t.b.in.x', (message) => received.push(message.subject));
  await expect.poll(() => wire.closed).toBe(true);

  await wire.renew(nats.url, await credential('t.b'));
  control.send('t.b.in.x', { kind: 'message', id: '' }, null);
  await expect.poll(() => received).toEqual(['t.b.in.x']);
  await Promise.all([control.close(), wire.close()]);
});

test('a signing key issues credentials in the name of its account', async () => {
  const [account, signer] = [createAccount(), createAccount()];
  const { jwt } = parseCredential(
    await issueCredential(`${account.getPublicKey()}:${Buffer.from(signer.getSeed()).toString()}`, 'pool'),
  );
  expect(decode(jwt)).toMatchObject({
    iss: signer.getPublicKey(),
    nats: { issuer_account: account.getPublicKey(), sub: { allow: ['pool.in.>'] } },
  });
});
