import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createUserToken, patchSettings } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { percentile, post, report, streamTurn, throughput } from '../measure.ts';
import { Stage } from '../stage.ts';

const rounds = 5;
const turnsInRound = 40;
const sockets = 5000;

await using stage = await Stage.open('Turns with user tokens, among 10 users and among 10,000');

/** A tenant whose users each have an earlier session, a turn in it, and the default limits. */
async function tenantOf(users: number): Promise<(user: number) => Promise<string>> {
  const code = `of-${users}`;
  const admin = await stage.tenant(code);
  const user_limits = {
    budget: { usd: 1000, period: 'day' },
    requests_per_minute: 100_000,
    concurrent_runs: 4,
  };
  await admin.call(patchSettings, { body: { user_limits } });
  const mint = async (user: number): Promise<string> =>
    (await admin.call(createUserToken, { body: { user: `user-${user}`, agents: ['default'] } })).token;
  await turn(await mint(0));

  // The others are copies of the first, in every table that has something of that user's.
  const tables = await stage.sql<{ name: string }>(
    `select table_name as name from information_schema.columns join information_schema.tables using (table_schema, table_name)
     where table_schema = 'public' and table_type = 'BASE TABLE' and column_name = 'tenant_id'`,
  );
  const copies = tables.map(
    ({ name }) => String.raw`
      insert into ${name} overriding system value
      select (json_populate_record(null::${name},
        regexp_replace(replace(to_json(t)::text, 'user-0', 'user-' || n), '"([a-z]{3,4}_[0-9a-z]{27})"', '"\1' || n || '"', 'g')::json
      )).* from ${name} t, generate_series(1, ${users - 1}) n
      where tenant_id = (select id from tenants where code = '${code}') and to_json(t)::text like '%user-0%'
      on conflict do nothing`,
  );
  const skipped = /insert into (audit_entries|memor\w+)/;
  await stage.sql(
    `set session_replication_role = replica; ${copies.filter((sql) => !skipped.test(sql)).join(';')}`,
  );
  return mint;
}

/** The milliseconds from asking for a session to the end of its first answer. */
async function turn(token: string): Promise<number> {
  const started = performance.now();
  const headers = { authorization: `Bearer ${token}` };
  const { id } = await post<{ id: string }>(`${stage.url}/v1/sessions`, {}, headers);
  await streamTurn(`${stage.url}/v1/sessions/${id}/runs`, { input: 'hello', stream: true }, headers);
  return performance.now() - started;
}

const [few, many] = [await tenantOf(10), await tenantOf(10_000)];
await stage.sql('analyze');
const [stored] = await stage.sql<Record<string, number>>(
  `select ${['users', 'sessions', 'runs', 'events'].map((name) => `(select count(*)::int from ${name}) as ${name}`).join()}`,
);
report('rows before the first round', stored ?? {});

// Among 10,000, no user has a second turn, so none is in a cache.
const tenTokens = await Promise.all(Array.from({ length: 10 }, (_, user) => few(user)));
let nextUser = 0;
for (const concurrency of [0, 1, 8]) {
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const fresh: string[] = [];
    await throughput(turnsInRound, 4, async () => fresh.push(await many((++nextUser * 13) % 10_000)));
    for (const [side, tokens] of [tenTokens, fresh].entries()) {
      await throughput(turnsInRound, concurrency || 4, async (index) =>
        times[side]?.push(await turn(tokens[index % tokens.length] ?? '')),
      );
    }
  }
  // The first pass only warms up.
  if (concurrency === 0) continue;
  const [ten, tenThousand] = [percentile(times[0], 0.5), percentile(times[1], 0.5)];
  report(`a turn in ms, ${concurrency} concurrent, p50`, {
    'of 10': ten,
    'of 10,000': tenThousand,
    ratio: tenThousand / ten,
  });
}

/** Tenon's share of one core, in per cent, over five seconds. */
async function idleLoad(): Promise<number> {
  const ticks = (): number => {
    const fields = readFileSync(`/proc/${stage.tenon.pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
    return Number(fields[11]) + Number(fields[12]);
  };
  await pause(2000);
  const before = ticks();
  await pause(5000);
  return (ticks() - before) / 5;
}

const without = await idleLoad();
const open: WebSocket[] = [];
await throughput(sockets, 32, async (user) => {
  const key = await many(user);
  const socket = new WebSocket(`${stage.url.replace('http', 'ws')}/v1/ws`);
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'auth', key }));
  await once(socket, 'message');
  open.push(socket);
});
const withSockets = await idleLoad();
const stillOpen = open.filter(({ readyState }) => readyState === WebSocket.OPEN).length;
report('% of a core, idle, with a socket for each user', {
  none: without,
  sockets: stillOpen,
  with: withSockets,
});
for (const socket of open) socket.close();
