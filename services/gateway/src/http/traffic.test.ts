import { once } from 'node:events';
import { connect } from 'node:net';
import { fastify } from 'fastify';
import { expect, test } from 'vitest';
import { Traffic } from './traffic.ts';

test('a connection that has sent no request does not keep a stopping gateway waiting', async () => {
  const app = fastify();
  const traffic = new Traffic(app);
  await app.listen({ host: '127.0.0.1', port: 0 });
  const early = connect(app.server.address().port, '127.0.0.1').resume();
  const [accepted] = await once(app.server, 'connection');
  await traffic.drain(0);
  expect(accepted.destroyed).toBe(true);
  early.destroy();
  await app.close();
});
