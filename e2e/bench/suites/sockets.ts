import { once } from 'node:events';
import { pause } from '@tenon/runtime';
import { WebSocket } from 'ws';
import { percentile, post, report, residentMegabytes, streamTurn, throughput } from '../measure.ts';
import { cpuMs, peakMegabytes } from '../processes.ts';
import { Stage } from '../stage.ts';

const count = 5000;

await using stage = await Stage.open('WebSockets on one gateway', {}, ['--split']);
const gateway = stage.pid('gateway');
const admin = { authorization: `Bearer ${(await stage.tenant('sockets')).options.key as string}` };
const { key } = await post<{ key: string }>(`${stage.url}/v1/keys`, { role: 'service' }, admin);
const headers = { authorization: `Bearer ${key}` };

async function session(body: object = {}): Promise<string> {
  return (await post<{ id: string }>(`${stage.url}/v1/sessions`, body, headers)).id;
}

/** Resolves once the socket is signed in. */
async function open(path: string, user?: string): Promise<WebSocket> {
  const socket = new WebSocket(stage.url.replace('http', 'ws') + path);
  const first =
    path === '/v1/ws' ? { type: 'auth', key, user } : { type: 'hello', token: key, user_id: user };
  await new Promise((resolve, reject) => {
    socket.on('error', reject).on('open', () => socket.send(JSON.stringify(first)));
    socket.on('message', (bytes: Buffer) => {
      const { type } = JSON.parse(bytes.toString()) as { type: string };
      if (type === 'error') reject(new Error(bytes.toString()));
      if (type === 'result' || type === 'hello_ack') resolve(socket.removeAllListeners('message'));
    });
  });
  return socket;
}

async function firstTokens(): Promise<Record<string, number>> {
  const times: number[] = [];
  await throughput(50, 1, async () => {
    const runs = `${stage.url}/v1/sessions/${await session()}/runs`;
    times.push(await streamTurn(runs, { input: 'hello', stream: true }, headers));
  });
  return { p50: percentile(times, 0.5), p95: percentile(times, 0.95) };
}

await firstTokens();
report('no sockets: first token in ms', { ...(await firstTokens()), MB: residentMegabytes(gateway) });

const paths = ['/v1/ws', '/ws/web', '/ws/ios'];
const idle: WebSocket[] = [];
const perSecond = await throughput(count, 32, async (index) =>
  idle.push(await open(paths[index % paths.length] ?? '', `user-${index}`)),
);
report(`${count} sockets, each of a new user`, { 'opened/s': perSecond, MB: residentMegabytes(gateway) });
report('beside them: first token in ms', await firstTokens());

// Far more than the kernel's buffers take.
const messages = Array.from({ length: 12 }, () => ({ role: 'user', content: 'x'.repeat(1_000_000) }));
const session_id = await session({ messages });
const stalled = await open('/v1/ws');
const dropped = new Promise((resolve) => stalled.once('close', resolve));
stalled.pause();
stalled.send(JSON.stringify({ type: 'subscribe', session_id }));
const stalledAt = performance.now();
// A client that does not read learns of its end only by writing.
const probe = setInterval(() => stalled.pong(), 250);
await pause(2000);
report('and one that has stopped reading: the same', await firstTokens());

const before = { cpu: cpuMs([gateway]), at: performance.now() };
await Promise.race([
  dropped,
  once(AbortSignal.timeout(60_000), 'abort').then(() => Promise.reject(new Error('It was not dropped.'))),
]);
clearInterval(probe);
report('that client is dropped after', { seconds: (performance.now() - stalledAt) / 1000 });

const stillOpen = idle.filter(({ readyState }) => readyState === WebSocket.OPEN).length;
report('the idle gateway by then', {
  open: stillOpen,
  MB: residentMegabytes(gateway),
  'peak MB': peakMegabytes(gateway),
  '% of a core': ((cpuMs([gateway]) - before.cpu) * 100) / (performance.now() - before.at),
});
for (const socket of idle) socket.terminate();
if (stillOpen < count) throw new Error('Idle sockets were closed.');
