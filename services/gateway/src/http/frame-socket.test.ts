import { once } from 'node:events';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { heartbeatMs, stalledClientMs } from './event-stream.ts';
import { FrameSocket } from './frame-socket.ts';

afterEach(() => vi.useRealTimers());

async function connect(first) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  const [[socket]] = await Promise.all([once(server, 'connection'), once(client, 'open')]);
  onTestFinished(() => {
    client.terminate();
    server.close();
  });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
  const frames = new FrameSocket(socket);
  frames.serve({ receive: async () => {}, refuse: (error) => frames.close(error) }, first);
  return { client, socket, frames };
}

test('a client that never signs in is closed with 4401', async () => {
  const { client } = await connect();
  vi.advanceTimersByTime(10_000);
  expect((await once(client, 'close'))[0]).toBe(4401);
});

test('a client whose key is still being checked is not told that it sent none', async () => {
  const checked = Promise.withResolvers();
  const { socket, frames } = await connect(checked.promise);
  await vi.advanceTimersByTimeAsync(10_000);
  frames.signedIn();
  checked.resolve();
  await vi.advanceTimersByTimeAsync(0);
  expect(socket.readyState).toBe(WebSocket.OPEN);
});

test('a client that takes nothing of what it is sent holds its sender up only until it is dropped', async () => {
  const { client, socket, frames } = await connect();
  frames.signedIn();
  client.pause();
  const behind = frames.send([{ text: 'x'.repeat(16_000_000) }]);
  vi.advanceTimersByTime(stalledClientMs - 1);
  expect([behind instanceof Promise, socket.readyState]).toEqual([true, WebSocket.OPEN]);
  vi.advanceTimersByTime(1);
  await behind;
  expect(socket.readyState).not.toBe(WebSocket.OPEN);
});

test('a quiet client stays while it answers pings, and is dropped once it does not', async () => {
  const { client, socket, frames } = await connect();
  frames.signedIn();
  for (let beat = 0; beat < 5; beat++) {
    vi.advanceTimersByTime(heartbeatMs);
    await once(socket, 'pong');
  }
  client.pause();
  vi.advanceTimersByTime(stalledClientMs);
  expect(socket.readyState).toBe(WebSocket.OPEN);
  vi.advanceTimersByTime(heartbeatMs);
  expect(socket.readyState).not.toBe(WebSocket.OPEN);
});
