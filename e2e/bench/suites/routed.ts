import { freePort } from '@tenon/servers';
import { createParser } from 'eventsource-parser';
import { request } from 'undici';
import { fullAnswer } from '../answer.ts';
import { percentile, report, throughput } from '../measure.ts';
import { Stage } from '../stage.ts';

const rounds = 5;

interface Target {
  url: string;
  model: string;
  headers: Record<string, string>;
}

/** Streams one chat completion, checks its text, and returns the milliseconds to its first token. */
async function complete({ url, model, headers }: Target, content: string = 'hello'): Promise<number> {
  const started = performance.now();
  const seen = { firstToken: 0, text: '', last: '' };
  const parser = createParser({
    onEvent({ data }) {
      seen.last = data;
      if (data === '[DONE]') return;
      const { choices } = JSON.parse(data) as { choices?: { delta: { content?: string } }[] };
      seen.text += choices?.[0]?.delta.content ?? '';
      if (seen.text) seen.firstToken ||= performance.now() - started;
    },
  });
  const response = await request(`${url}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify({
      model,
      messages: [{ role: 'user', content }],
      max_tokens: 256,
      stream: true,
      stream_options: { include_usage: true },
    }),
  });
  for await (const bytes of response.body) parser.feed(String(bytes));
  if (seen.text !== fullAnswer || seen.last !== '[DONE]')
    throw new Error(`A call to ${url} went wrong: ${response.statusCode} ${JSON.stringify(seen)}`);
  return seen.firstToken;
}

await using stage = await Stage.open('Streamed routed calls under a budget, beside the Portkey gateway');
const admin = await stage.tenant('bench', { tenant: { limits: { budget: { usd: 10_000, period: 'day' } } } });
const portkeyPort = await freePort();
await stage.peer(['portkey.js', `--port=${portkeyPort}`, '--headless'], 'Ready for connections');

const direct: Target = { url: stage.providerUrl, model: 'bench', headers: {} };
const tenon: Target = {
  url: `${stage.url}/v1`,
  model: 'main:bench',
  headers: { authorization: `Bearer ${admin.options.key as string}` },
};
const portkey: Target = {
  url: `http://127.0.0.1:${portkeyPort}/v1`,
  model: 'bench',
  headers: {
    authorization: 'Bearer bench-key',
    'x-portkey-provider': 'openai',
    'x-portkey-custom-host': stage.providerUrl,
  },
};

/** Takes the targets in turn, so that a change in the machine's load falls on all alike. Returns medians. */
async function compare(
  targets: Target[],
  times: number,
  measure: (target: Target) => Promise<number>,
): Promise<(target: Target) => number> {
  const results = new Map(targets.map((target): [Target, number[]] => [target, []]));
  for (let round = 0; round < times; round++)
    for (const [target, figures] of results) figures.push(await measure(target));
  return (target) => percentile(results.get(target) ?? [], 0.5);
}

async function compareRates(work: string, count: number, times: number, content?: string): Promise<void> {
  const rate = await compare([tenon, portkey], times, (target) =>
    throughput(count, 32, () => complete(target, content)),
  );
  report(work, { Tenon: rate(tenon), Portkey: rate(portkey), ratio: rate(tenon) / rate(portkey) });
}

for (const target of [tenon, portkey]) await throughput(1000, 32, () => complete(target));

await compareRates('requests/s, 32 concurrent', 640, rounds);
await compareRates('requests/s, the same with a chunk every 1 ms', 192, 3, '[pace 1]');
const firstToken = await compare([direct, tenon, portkey], 150, complete);
report('ms added to the first token, 1 concurrent, p50', {
  Tenon: firstToken(tenon) - firstToken(direct),
  Portkey: firstToken(portkey) - firstToken(direct),
});
