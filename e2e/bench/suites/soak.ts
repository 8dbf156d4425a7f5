// A steady mixed load on one `tenon up`, to see whether its memory grows. BENCH_MINUTES (20) sets how long.
import { once } from 'node:events';
import { TenonClient } from '@tenon/client';
import {
  agents,
  cancelRun,
  createKey,
  createRun,
  createSession,
  decideApproval,
  deleteSession,
  getRun,
  messageOf,
  putSchedule,
} from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { freePort } from '@tenon/servers';
import { request } from 'undici';
import { WebSocket } from 'ws';
import { percentile, report, residentMegabytes, streamTurn } from '../measure.ts';
import { Stage } from '../stage.ts';

const minutes = Number(process.env.BENCH_MINUTES ?? 20);
const visitsPerSecond = 6;
const samples = 40;
/** Until then, code is still being loaded and compiled, and pools and caches fill. */
const warmUpSamples = samples / 4;
/** What may be gained after the warm-up. In 20 minutes, the heap's allowance is 400 bytes a visit. */
const allowedMegabytes = { heap: 2, resident: 25 };

interface Sample {
  heap: number;
  resident: number;
}

const inspector = `127.0.0.1:${await freePort()}`;
await using stage = await Stage.open(`A soak of ${minutes} minutes`, {
  NODE_OPTIONS: `--inspect=${inspector} --inspect-publish-uid=http`,
});

async function openTenant(code: string, tenant: object): Promise<string> {
  const admin = await stage.tenant(code, { tenant, agent: { tools: ['write_file'] } });
  await admin.call(agents.put, {
    params: { name: 'careful' },
    body: { model: 'main:bench', tools: ['write_file'], permissions: { mode: 'ask' } },
  });
  await admin.call(putSchedule, { params: { name: 'often' }, body: { every: '5s', input: 'hello' } });
  return (await admin.call(createKey, { body: { role: 'service' } })).key;
}

/** One person's dealings with Tenon. Each is a user who has never been seen before. */
class Visit {
  private readonly client: TenonClient;
  private readonly headers: Record<string, string>;

  constructor(
    private readonly key: string,
    private readonly user: string,
  ) {
    this.client = new TenonClient({ url: stage.url, key, user });
    this.headers = { authorization: `Bearer ${key}`, 'x-tenon-user': user };
  }

  /** Returns the session. */
  async chat(input: string): Promise<string> {
    const id = await this.session();
    await streamTurn(`${stage.url}/v1/sessions/${id}/runs`, { input, stream: true }, this.headers);
    return id;
  }

  async chatAndDelete(): Promise<void> {
    await this.client.call(deleteSession, { params: { id: await this.chat('hello') } });
  }

  async approve(): Promise<void> {
    const { id, waiting_for } = await this.client.call(createRun, {
      params: { id: await this.session('careful') },
      body: { input: '[tool]', wait: true },
    });
    const approval = { id: waiting_for[0]?.id ?? '' };
    await this.client.call(decideApproval, { params: approval, body: { decision: 'allow' } });
    const { status } = await this.client.call(getRun, { params: { id }, query: { wait: 60 } });
    if (status !== 'completed') throw new Error(`An approved run is ${status}.`);
  }

  async hangUpAndCancel(): Promise<void> {
    const hangUp = new AbortController();
    for await (const event of this.client.run(await this.session(), { input: '[pace 500]' }, hangUp.signal)) {
      if (event.type !== 'message.delta') continue;
      hangUp.abort();
      return void (await this.client.call(cancelRun, { params: { id: event.run_id ?? '' } }));
    }
  }

  async overSocket(leave: 'close' | 'terminate'): Promise<void> {
    const session_id = await this.session();
    const socket = new WebSocket(`${stage.url.replace('http', 'ws')}/v1/ws`);
    await once(socket, 'open');
    socket.send(JSON.stringify({ type: 'auth', key: this.key, user: this.user }));
    socket.send(JSON.stringify({ type: 'run', session_id, input: 'hello' }));
    await new Promise((resolve, reject) => {
      socket.on('close', (code) => reject(new Error(`A socket was closed with ${code}.`)));
      socket.on('message', (bytes: Buffer) => {
        if (bytes.includes('"run.completed"')) resolve(null);
        if (/"type":"(error|run.failed)"/.test(bytes.toString())) reject(new Error(bytes.toString()));
      });
    }).catch((error: unknown) => {
      socket.terminate();
      throw error;
    });
    await pause(5000);
    socket[leave]();
  }

  async routed(): Promise<void> {
    const { body } = await request(`${stage.url}/v1/chat/completions`, {
      method: 'POST',
      headers: this.headers,
      body: JSON.stringify({
        model: 'main:bench',
        stream: true,
        messages: [{ role: 'user', content: 'hi' }],
      }),
    });
    const text = await body.text();
    if (!text.includes('[DONE]')) throw new Error(`A routed call went wrong: ${text}`);
  }

  private async session(agent?: string): Promise<string> {
    return (await this.client.call(createSession, { body: { agent } })).id;
  }
}

const errands: ((visit: Visit) => Promise<unknown>)[] = [
  (visit) => visit.chat('hello'),
  (visit) => visit.chat('[tool]'),
  (visit) => visit.routed(),
  (visit) => visit.overSocket('close'),
  (visit) => visit.approve(),
  (visit) => visit.chatAndDelete(),
  (visit) => visit.routed(),
  (visit) => visit.overSocket('terminate'),
  (visit) => visit.hangUpAndCancel(),
];

/** The heap is measured after a full collection, so that it holds only what is still reachable. */
async function sample(): Promise<Sample> {
  const resident = residentMegabytes(stage.tenon.pid);
  const [target] = (await (await fetch(`http://${inspector}/json`)).json()) as { id: string }[];
  const socket = new WebSocket(`ws://${inspector}/${target?.id}`);
  await once(socket, 'open');
  const ask = async (method: string): Promise<{ usedSize: number }> => {
    socket.send(JSON.stringify({ id: 1, method }));
    const [answer] = (await once(socket, 'message')) as [Buffer];
    return (JSON.parse(answer.toString()) as { result: { usedSize: number } }).result;
  };
  await ask('HeapProfiler.collectGarbage');
  const { usedSize } = await ask('Runtime.getHeapUsage');
  socket.close();
  return { resident, heap: usedSize / 2 ** 20 };
}

/** The rise from the first value to the last, along the median of the slopes between any two (Theil–Sen). */
function growthOf(values: number[]): number {
  const slopes = values.flatMap((value, index) =>
    values.slice(index + 1).map((later, distance) => (later - value) / (distance + 1)),
  );
  return percentile(slopes, 0.5) * (values.length - 1);
}

const keys = [
  await openTenant('free', {}),
  await openTenant('bound', { limits: { budget: { usd: 1e6, period: 'day' }, requests_per_minute: 1e6 } }),
];
const visitsPerSample = Math.round((minutes * 60 * visitsPerSecond) / samples);
const underWay = new Set<Promise<unknown>>();
let failures = 0;
const taken: Sample[] = [];
for (let count = 0; taken.length < samples;) {
  const visit = new Visit(keys[count % keys.length] ?? '', `user-${count}`);
  const done: Promise<unknown> = Promise.resolve(errands[count % errands.length]?.(visit))
    .catch((error: unknown) => console.error(`  Failure ${++failures}: ${messageOf(error)}`))
    .finally(() => underWay.delete(done));
  underWay.add(done);
  await pause(1000 / visitsPerSecond);
  if (++count % visitsPerSample > 0) continue;
  taken.push(await sample());
  report(`after ${count} visits, in MB`, { ...taken.at(-1) });
}
await Promise.all(underWay);

const growth = (of: keyof Sample): number => growthOf(taken.slice(warmUpSamples).map((one) => one[of]));
const [heap, resident] = [growth('heap'), growth('resident')];
report('growth after the warm-up, in MB', { heap, resident });
if (failures > 0) throw new Error(`${failures} visits failed.`);
if (heap > allowedMegabytes.heap || resident > allowedMegabytes.resident) throw new Error('Memory grows.');
console.log('  Memory is flat.');
