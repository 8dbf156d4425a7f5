import { readFileSync } from 'node:fs';
import { createParser } from 'eventsource-parser';
import { request } from 'undici';
import { fullAnswer } from './answer.ts';

export function percentile(values: number[], share: number): number {
  return (
    values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)] ??
    Number.NaN
  );
}

/** Does `count` jobs, `concurrency` at a time, and returns how many it did in a second. */
export async function throughput(
  count: number,
  concurrency: number,
  job: (index: number) => Promise<unknown>,
): Promise<number> {
  let next = 0;
  const started = performance.now();
  const worker = async (): Promise<void> => {
    while (next < count) await job(next++);
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
  return count / ((performance.now() - started) / 1000);
}

export function residentMegabytes(pid: number | undefined): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

export async function post<Result>(
  url: string,
  body: object,
  headers: Record<string, string> = {},
): Promise<Result> {
  const response = await request(url, { method: 'POST', headers, body: JSON.stringify(body) });
  if (response.statusCode >= 300)
    throw new Error(`${url} answered ${response.statusCode}: ${await response.body.text()}`);
  return (await response.body.json()) as Result;
}

/** Streams one turn, checks its text, and returns the milliseconds to its first token. */
export async function streamTurn(
  url: string,
  body: object,
  headers: Record<string, string> = {},
): Promise<number> {
  const started = performance.now();
  const turn = { firstToken: 0, text: '', last: '' };
  const parser = createParser({
    onEvent({ event = '', data }) {
      turn.last = event === 'run.completed' ? event : data;
      if (event !== 'message.delta') return;
      turn.firstToken ||= performance.now() - started;
      turn.text += (JSON.parse(data) as { data: { text: string } }).data.text;
    },
  });
  const response = await request(url, { method: 'POST', headers, body: JSON.stringify(body) });
  for await (const bytes of response.body) parser.feed(String(bytes));
  if (turn.text !== fullAnswer || turn.last !== 'run.completed')
    throw new Error(`A turn went wrong: ${response.statusCode} ${JSON.stringify(turn)}`);
  return turn.firstToken;
}

/** Prints one line of results. */
export function report(work: string, figures: Record<string, number>): void {
  const columns = Object.entries(figures).map(([name, value]) =>
    `${name} ${value.toFixed(value < 10 ? 2 : value < 100 ? 1 : 0)}`.padEnd(18),
  );
  console.log(`  ${work.padEnd(52)}${columns.join(' ')}`.trimEnd());
}
