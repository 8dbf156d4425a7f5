import { createWriteStream, createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { readKey } from '@tenon/servers';
import { type Dispatcher, request } from 'undici';
import { report, residentMegabytes } from '../measure.ts';
import { Stage } from '../stage.ts';

const events = Number(process.env.BENCH_EVENTS ?? 1_000_000);

await using stage = await Stage.open(`A tenant of ${events} events, with the Tenon process’s peak memory`, {
  TENON_LOG_LEVEL: 'warn',
});
await stage.tenant('big');
await stage.sql(
  `with t as (select id from tenants where code = 'big'), s as (
     insert into sessions (tenant_id, id, owner, agent, metadata, last_seq)
     select t.id, 'ses_' || n, 'user:' || n % 100, 'default', '{}', 500 from t, generate_series(1, $1 / 500) n returning *
   )
   insert into events (tenant_id, session_id, seq, owner, type, data)
   select tenant_id, id, seq, owner, 'context.added', json_build_object('source', 'bench', 'text', repeat(md5(id || seq) || ' ', 8))
   from s, generate_series(1, 500) seq`,
  [events],
);

async function fingerprint(): Promise<string> {
  const sql = `select count(*), sum(hashtextextended((session_id, seq, owner, type, data, at)::text, 0)) from events`;
  return JSON.stringify(await stage.sql(sql));
}

async function call(
  method: string,
  path: string,
  body?: Dispatcher.RequestOptions['body'],
): Promise<Dispatcher.ResponseData['body']> {
  const headers = { authorization: `Bearer ${readKey(stage.home, 'admin')}` };
  const response = await request(`${stage.url}/admin/v1/tenants/big${path}`, {
    method,
    headers,
    body,
    headersTimeout: 0,
  });
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${await response.body.text()}`);
  return response.body;
}

async function measure(work: string, perform: () => Promise<unknown>): Promise<void> {
  const before = residentMegabytes(stage.tenon.pid);
  let peak = before;
  const sampling = setInterval(() => (peak = Math.max(peak, residentMegabytes(stage.tenon.pid))), 20);
  const started = performance.now();
  await perform().finally(() => clearInterval(sampling));
  report(work, { seconds: (performance.now() - started) / 1000, 'MB before': before, 'MB peak': peak });
}

const [archive, original] = [join(stage.home, 'big.jsonl.gz'), await fingerprint()];
await measure('export', async () => pipeline(await call('GET', '/export'), createWriteStream(archive)));
await measure('erase', () => call('DELETE', ''));
if ((await stage.sql('select from events limit 1')).length > 0)
  throw new Error('Events outlived the erasure.');
await measure('import', async () => (await call('POST', '/import', createReadStream(archive))).dump());
if ((await fingerprint()) !== original) throw new Error('The imported events differ.');
report('the archive', { MB: statSync(archive).size / 2 ** 20 });
