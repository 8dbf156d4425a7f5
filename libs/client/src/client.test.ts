import { once } from 'node:events';
import { createServer } from 'node:http';
import { deleteUser, listSessions } from '@tenon/contracts';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TenonClient } from './client.ts';
import { readEvents } from './event-stream.ts';

const frame = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
const stored = (seq, type = 'message.user', run_id = 'run_1') => ({ seq, type, run_id });
const failure = (code, details) => ({ type: 'error', error: { code, message: code, details } });
const refuse = (response, status, code) => response.writeHead(status).end(JSON.stringify(failure(code)));

/** Answers each request with the next of these. */
async function gateway(answers, options = {}) {
  const requests = [];
  const server = createServer((request, response) => answers[requests.push(request) - 1](response, request));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    requests,
    client: new TenonClient({ url: `http://127.0.0.1:${server.address().port}/`, key: 'key', ...options }),
  };
}

test('a run is followed across a cut, a stopping gateway, an outage and a renewed token, and is started once', async () => {
  let tokens = 0;
  const { client, requests } = await gateway(
    [
      (response) =>
        response
          .writeHead(200, { 'x-tenon-run': 'run_1' })
          .write(`${frame(stored(1))}data: {"seq": 2`, () => response.socket.end()),
      (response) => response.end(frame(stored(2)) + frame(failure('unavailable'))),
      (response) => response.writeHead(502).end('<html>'),
      (response) =>
        response.end(frame(stored(3, 'run.completed', 'run_0')) + frame(failure('unauthenticated'))),
      (response) => response.write(frame(stored(4, 'run.completed'))),
    ],
    { key: async () => `token-${++tokens}` },
  );
  expect((await Array.fromAsync(client.run('s', { input: 'Hi' }))).map(({ seq }) => seq)).toEqual([1, 2, 4]);
  expect(requests.map(({ method, url }) => `${method} ${url.split('/').at(-1)}`)).toEqual([
    'POST runs',
    'GET events?after=1',
    'GET events?after=2',
    'GET events?after=2',
    'GET events?after=3',
  ]);
  expect(requests.at(-1).headers.authorization).toBe('Bearer token-5');
  await expect.poll(() => requests.at(-1).socket.destroyed).toBe(true);
});

test.each([
  [
    'a revoked key',
    'unauthenticated',
    [
      (response) => response.end(frame(failure('unauthenticated'))),
      (response) => refuse(response, 401, 'unauthenticated'),
    ],
  ],
  ['a deleted session', 'not_found', [(response) => response.end(frame(failure('not_found')))]],
  [
    'an outage that outlasts its patience',
    'unavailable',
    Array(2).fill((response) => refuse(response, 503, 'unavailable')),
  ],
])('following ends at %s', async (_, code, answers) => {
  const { client, requests } = await gateway(answers, { reconnectSeconds: 0.1 });
  await expect(client.follow('s').next()).rejects.toMatchObject({ code });
  expect(requests).toHaveLength(answers.length);
});

test.each([
  ['x-tenon-tenant', { tenant: '团队' }],
  ['authorization', { key: 'secret\nkey' }],
  ['authorization', { key: '\u001B[200~secret' }],
])('a value that %s cannot hold is refused at once, and is not shown', async (name, options) => {
  const { client } = await gateway([], { ...options, reconnectSeconds: 0.1 });
  const error = await client
    .follow('s')
    .next()
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'invalid_request', message: expect.stringContaining(name) });
  expect(error.message).not.toContain('secret');
});

test('a connection that falls silent is given up', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const next = readEvents(new Response(new ReadableStream())).next();
  await vi.advanceTimersByTimeAsync(45_000);
  expect(await next).toEqual({ done: true, value: undefined });
});

test('events are the same wherever the network cuts their bytes', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: 'grapheme' })),
      fc.integer({ min: 1, max: 20 }),
      async (texts, size) => {
        const events = texts.map((text) => ({ type: 'message.delta', data: { text } }));
        const bytes = Buffer.from(events.map(frame).join(':\n\n'));
        const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
          bytes.subarray(at * size, (at + 1) * size),
        );
        expect(await Array.fromAsync(readEvents(new Response(ReadableStream.from(chunks))))).toEqual(events);
      },
    ),
    { seed: 1, numRuns: 30 },
  );
});

test('a list is read page by page, and a name cannot lead to another route', async () => {
  const page = (data, next_cursor) => (response) => response.end(JSON.stringify({ data, next_cursor }));
  const { client, requests } = await gateway([
    page([1, 2], 'c'),
    page([3], null),
    (response) => response.writeHead(204).end(),
  ]);
  expect(await Array.fromAsync(client.list(listSessions, { query: { agent: 'ops' } }))).toEqual([1, 2, 3]);
  await client.call(deleteUser, { params: { id: '../keys?x' } });
  await expect(client.call(deleteUser, { params: { id: '..' } })).rejects.toThrow('id: ".." names nothing.');
  expect(requests.map(({ url }) => url)).toEqual([
    '/v1/sessions?agent=ops',
    '/v1/sessions?agent=ops&cursor=c',
    '/v1/users/..%2Fkeys%3Fx',
  ]);
});
