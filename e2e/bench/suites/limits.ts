import { TenonClient } from '@tenon/client';
import { putTenant } from '@tenon/contracts';
import { readKey } from '@tenon/servers';
import { post, percentile, report, streamTurn, throughput } from '../measure.ts';
import { Stage } from '../stage.ts';

await using stage = await Stage.open('Tenants beside each other');
const platform = new TenonClient({ url: stage.url, key: readKey(stage.home, 'admin') ?? '' });

/** Makes a tenant, and returns what opens one of its sessions. */
async function tenant(
  code: string,
): Promise<() => Promise<{ runs: string; headers: Record<string, string> }>> {
  await stage.tenant(code);
  const operator = { authorization: `Bearer ${readKey(stage.home, 'admin')}` };
  const { key } = await post<{ key: string }>(
    `${stage.url}/admin/v1/tenants/${code}/keys`,
    { role: 'service' },
    operator,
  );
  const headers = { authorization: `Bearer ${key}` };
  return async () => {
    const { id } = await post<{ id: string }>(`${stage.url}/v1/sessions`, {}, headers);
    return { runs: `${stage.url}/v1/sessions/${id}/runs`, headers };
  };
}

const [busy, quiet] = [await tenant('busy'), await tenant('quiet')];

async function firstTokens(): Promise<Record<string, number>> {
  const times: number[] = [];
  await throughput(50, 1, async () => {
    const { runs, headers } = await quiet();
    times.push(await streamTurn(runs, { input: 'hello', stream: true }, headers));
  });
  return { p50: percentile(times, 0.5), max: percentile(times, 1) };
}

await firstTokens();
report('first token in ms, alone', await firstTokens());

await throughput(700, 16, async () => {
  const { runs, headers } = await busy();
  await post(runs, { input: '[pace 500]' }, headers);
});
const beside = await firstTokens();
const [{ queued = 0 } = {}] = await stage.sql<{ queued?: number }>(
  `select count(*)::int as queued from runs where status = 'queued'`,
);
report('the same, while another tenant has runs queued', { ...beside, queued });

const { runs, headers } = await quiet();
const stream = await fetch(runs, {
  method: 'POST',
  headers,
  body: JSON.stringify({ input: '[pace 500]', stream: true }),
});
const started = performance.now();
const since = async (done: Promise<unknown>): Promise<number> => done.then(() => performance.now() - started);
await platform.call(putTenant, { params: { code: 'quiet' }, body: { status: 'suspended' } });
const untilCancelled = async (): Promise<void> => {
  while ((await stage.sql(`select from usage_records where outcome = 'cancelled'`)).length === 0);
};
const [closed, stopped] = await Promise.all([since(stream.text()), since(untilCancelled())]);
report('ms from suspending a tenant', { 'stream closed': closed, 'call stopped': stopped });
