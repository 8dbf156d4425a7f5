import { once } from 'node:events';
import { gate, type Json, Received, type Script, type TestTenon } from '@tenon/testing';
import type { ExpectStatic } from 'vitest';
import { WebSocket } from 'ws';

const write = (path: string): Json => ({ name: 'write_file', input: { path, content: 'new' } });

/** A tenant whose agent must ask before it writes. Each message's first word chooses what its model does. */
export async function stage(tenon: TestTenon, agent: object = {}): Promise<Json> {
  const held = gate();
  const script: Script = ({ input, step, results }) => {
    if (input.startsWith('twice') && step < 2) return { calls: [write(`${step}.txt`)] };
    if (step > 0) return `Done: ${results.join(' ')}`;
    if (input.startsWith('write')) return { text: 'On it.', reasoning: 'Hm.', calls: [write('a.txt')] };
    if (input.startsWith('both')) return { calls: [write('a.txt'), write('b.txt')] };
    if (input.startsWith('send')) return { calls: [{ name: 'send_file', input: { path: 'a.txt' } }] };
    if (input.startsWith('hold')) return { text: ['First ', held, 'second.'] };
    if (input.startsWith('fail')) return { status: 400, message: 'No such luck.' };
    if (input.startsWith('hand over'))
      return { calls: [{ name: 'delegate', input: { tasks: [{ input: 'write it' }] } }] };
    return `You said: ${input}`;
  };
  const permissions = { mode: 'default', allow: ['send_file', 'delegate'] };
  const tenant = await tenon.tenant({
    script,
    agent: { permissions, ...agent },
    model: { context: 100_000 },
  });
  const ann = tenant.api.as('ann');
  const session = async (): Promise<string> => (await ann.get('/v1/sessions')).data[0].id;
  const read = async (path: string): Promise<string> =>
    (await ann.tool(await session(), 'read_file', { path })).output;
  return { ...tenant, ann, held, session, read };
}

export async function openSocket(tenon: TestTenon, path: string, hello: object): Promise<Json> {
  const socket = new WebSocket(tenon.url.replace('http', 'ws') + path);
  const client = Object.assign(new Received(() => socket.close()), {
    socket,
    closed: once(socket, 'close').then(([code]) => code),
    send: (frame: object) => socket.send(JSON.stringify(frame)),
  });
  socket.on('message', (bytes: Buffer) => client.events.push(JSON.parse(String(bytes))));
  await once(socket, 'open');
  client.send({ type: 'hello', ...hello });
  return client;
}

/** Waits for a frame that has these fields. */
export async function frameOf(expect: ExpectStatic, { events }: Received, fields: object): Promise<Json> {
  const find = (): Json =>
    events.find((frame) => Object.entries(fields).every(([name, value]) => frame[name] === value));
  await expect.poll(() => find() ?? events, { interval: 10 }).toMatchObject(fields);
  return find();
}
