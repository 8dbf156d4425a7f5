import { appendFileSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '@tenon/testing';
import { markOf } from './outside.ts';
import type { Storm } from './storm.ts';
import { scheduleEveryMs } from './tenants.ts';

export interface Check {
  promise: string;
  /** Each way in which the promise was broken. */
  breaches(storm: Storm): Promise<string[]>;
  /** Break the promise on purpose, as SQL or otherwise, to show that `breaches` would see it. */
  forgeries: (string | ((storm: Storm) => unknown))[];
}

/** A query whose every row is a breach. */
async function rowsOf(storm: Storm, query: string, values?: unknown[]): Promise<string[]> {
  return (await storm.installation.sql(query, values)).map((row) => JSON.stringify(row));
}

const someRun = `(select min(id) from runs where status = 'completed' and options -> 'launch' is null)`;

const runsEnded: Check = {
  promise: 'every accepted run ended, and each message has one run',
  breaches: (storm) =>
    rowsOf(
      storm,
      `select sent.name, r.id, r.status, r.error from json_to_recordset($1) as sent (name text, run text)
        full join runs r on r.id = sent.run
        where r.ended_at is null or r.status not in ('completed', 'failed')
          or r.error ->> 'code' not in ('budget_exceeded', 'provider_error')
          or (sent.run is null and r.options -> 'launch' is null)
          or r.output <> 'Working on ' || sent.name || '.'`,
      [JSON.stringify(storm.clients.accepted)],
    ),
  forgeries: [
    `update runs set status = 'waiting', ended_at = null where id = ${someRun}`,
    (storm) => storm.clients.accepted.pop(),
  ],
};

function effectFiles({ installation }: Storm): string[] {
  return globSync(join(installation.tenon.home, 'volume*/workspaces/**/effects.log'));
}

export function effectsOf(storm: Storm): string[] {
  const lines = effectFiles(storm).flatMap((file) => readFileSync(file, 'utf8').split('\n'));
  return [...storm.backend.marks, ...lines.filter(Boolean)];
}

const effectsOnce: Check = {
  promise: 'no side effect happened twice, and the history tells the truth about each',
  async breaches(storm) {
    const calls = await storm.installation.sql(`
      select started.run_id, started.data -> 'input' as input, ended.data ->> 'status' as status,
        started.data ->> 'name' = 'refund' and a.status is distinct from 'allowed' as unapproved
      from events started
      left join events ended on ended.run_id = started.run_id and ended.type = 'tool.completed'
        and ended.data ->> 'call_id' = started.data ->> 'call_id'
      left join approvals a on a.run_id = started.run_id and a.call_id = started.data ->> 'call_id'
      where started.type = 'tool.started' and started.data ->> 'name' <> 'list_files'`);
    const told = new Map(calls.map((call) => [markOf(call.input, call.run_id), call]));
    const happened = Map.groupBy(effectsOf(storm), (mark) => mark);
    const possible: Record<string, number[]> = { ok: [1], unknown: [0, 1] };
    return [...new Set([...told.keys(), ...happened.keys()])].flatMap((mark) => {
      const [call, times] = [told.get(mark), happened.get(mark)?.length ?? 0];
      if (!call?.unapproved && (possible[call?.status] ?? [0]).includes(times)) return [];
      return `${mark} happened ${times} times, and the history has ${JSON.stringify(call)}`;
    });
  },
  forgeries: [
    ({ backend }) => backend.marks.push(backend.marks[0] ?? ''),
    (storm) => appendFileSync(effectFiles(storm)[0] ?? '', 'unasked/0\n'),
    `update approvals set status = 'denied'`,
  ],
};

const noGaps: Check = {
  promise: 'event numbers have no gap, in Postgres or in any stream',
  async breaches(storm) {
    const stored = await rowsOf(
      storm,
      `select s.id, last_seq, count(seq) from sessions s left join events on session_id = s.id group by s.id, last_seq
        having count(seq) <> last_seq or max(seq) <> last_seq or min(seq) <> 1`,
    );
    const streamed = [...storm.clients.seen].filter(([, seen]) =>
      seen.some((seq, index) => seq !== index + 1),
    );
    return [...stored, ...streamed.map(([session, seen]) => `the stream of ${session} had ${seen.join()}`)];
  },
  forgeries: [
    `delete from events where run_id = ${someRun} and type = 'run.started'`,
    ({ clients }) => [...clients.seen.values()][0]?.shift(),
  ],
};

/** What is wrong with the events of one session. */
function* flawsOf(events: Json[]): Generator<string> {
  const open = new Set<string>();
  for (const { seq, type, data } of events) {
    if (type === 'tool.completed' && !open.delete(data.call_id)) yield `${seq} answers no open call`;
    if (/^(message\.|run\.(completed|failed))/.test(type) && open.size > 0)
      yield `${seq} passes an open call`;
    if (type !== 'message.assistant') continue;
    for (const part of data.parts) if (part.type === 'tool_call') open.add(part.call_id);
  }
  for (const [run, own] of Map.groupBy(events, ({ run_id }) => run_id)) {
    const outline = own
      .map(({ type }) => type)
      .filter((type) => /^(message\.user|run\.(?!waiting))/.test(type));
    if (!/^message.user,run.started,run.(completed|failed)$/.test(outline.join()))
      yield `${run} went ${outline.join()}`;
  }
}

const validHistories: Check = {
  promise: 'every history is valid: each call has one result, and each run one start and one end',
  async breaches({ installation, tenants }) {
    const events = await installation.sql('select * from events order by seq');
    return [
      ...[...Map.groupBy(events, ({ session_id }) => session_id)].flatMap(([session, own]) =>
        [...flawsOf(own)].map((flaw) => `${session}: ${flaw}`),
      ),
      ...Object.values(tenants).flatMap(({ model }) => model.objections),
    ];
  },
  forgeries: [
    `delete from events where ctid = (select ctid from events where type = 'tool.completed' limit 1)`,
    `update events set type = 'run.failed' where ctid = (select ctid from events where type = 'tool.started' limit 1)`,
  ],
};

const budgetsKept: Check = {
  promise: 'no budget was passed, and every request under one was recorded',
  async breaches(storm) {
    const bound = Object.values(storm.tenants).filter(({ budgets }) => Object.keys(budgets).length > 0);
    const budgets = bound.flatMap(({ id, budgets: own }) =>
      Object.entries(own).map(([who, usd]) => ({ id, who, usd })),
    );
    const asked = bound.map(({ id, model }) => ({ id, requests: model.requests.length }));
    return [
      ...(await rowsOf(
        storm,
        `select b.*, sum(cost_nanos) as spent_nanos from json_to_recordset($1) as b (id text, who text, usd numeric)
          join usage_records on tenant_id = b.id and who in ('tenant', user_id)
          group by b.id, who, usd, date_trunc('month', at, 'UTC') having sum(cost_nanos) > usd * 1e9`,
        [JSON.stringify(budgets)],
      )),
      ...(await rowsOf(
        storm,
        `select b.*, count(tenant_id) as recorded from json_to_recordset($1) as b (id text, requests int)
          left join usage_records on tenant_id = b.id group by b.id, requests having count(tenant_id) < requests`,
        [JSON.stringify(asked)],
      )),
      ...(await rowsOf(
        storm,
        `select * from budget_spending s where spent_nanos <> (
          select coalesce(sum(cost_nanos), 0) from usage_records u
          where u.tenant_id = s.tenant_id and at >= starts_at and subject in ('tenant', 'user:' || user_id))`,
      )),
    ];
  },
  forgeries: [
    ({ tenants }) => (tenants.poor.budgets.tenant = 0.001),
    'update budget_spending set spent_nanos = spent_nanos + 1',
    'delete from usage_records',
  ],
};

const nothingHeld: Check = {
  promise: 'no hold, lease, slot or waiting input is left',
  breaches: (storm) =>
    rowsOf(
      storm,
      `select 'hold' as kind, id from budget_holds
        union all select 'slot', id from provider_slots
        union all select 'lease', id from runs where lease_expires_at is not null
        union all select 'session', id from sessions where active_run_id is not null
        union all select 'input', run_id from inbox
        union all select 'call', id from tool_calls where status in ('pending', 'started')
        union all select 'approval', id from approvals where status = 'pending'
        union all select 'launch', id from launches where due_at is not null`,
    ),
  forgeries: [
    `insert into budget_holds (tenant_id, id, nanos, record, expires_at)
      select min(id), 'forged', 1, '{}', 'infinity' from tenants`,
    `update runs set lease_expires_at = 'infinity' where id = ${someRun}`,
  ],
};

const chainsVerify: Check = {
  promise: 'each audit chain verifies',
  async breaches(storm) {
    const verdicts = await Promise.all(
      Object.values(storm.tenants).map(({ admin }) => admin.get('/v1/audit/verify')),
    );
    return verdicts
      .filter(({ valid, unsealed }) => !valid || unsealed > 0)
      .map((verdict) => JSON.stringify(verdict));
  },
  forgeries: [`update audit_entries set target = 'forged' where seq = 3`],
};

const occurrencesOnce: Check = {
  promise: 'each instant of a schedule was recorded, and ran once or is marked as not run',
  async breaches(storm) {
    const instants = storm.scheduled.map(({ id, firstInstant = 0 }) => ({
      id,
      first: new Date(firstInstant),
    }));
    return [
      ...(await rowsOf(
        storm,
        `select s.id, instant from json_to_recordset($1) as s (id text, first timestamptz),
          generate_series(first, $2, interval '${scheduleEveryMs} ms') instant
          where 1 <> (select count(*) from launches
            where tenant_id = s.id and (plan #>> '{facts,planned_at}')::timestamptz = instant)`,
        [JSON.stringify(instants), new Date(storm.calmAt)],
      )),
      ...(await rowsOf(
        storm,
        `select l.id, l.status, array_agg(r.status) as runs
          from launches l full join (select * from runs where options -> 'launch' is not null) r
            on r.options #>> '{launch,id}' = l.id
          group by l.id, l.status
          having array_agg(r.status) <> array[case when l.status not in ('missed', 'skipped') then l.status end]`,
      )),
    ];
  },
  forgeries: [
    `update launches set status = 'skipped' where id = (select min(id) from launches where status = 'completed')`,
    `update launches set plan = '{}' where id = (select min(id) from launches)`,
  ],
};

export const checks: Check[] = [
  runsEnded,
  effectsOnce,
  noGaps,
  validHistories,
  budgetsKept,
  nothingHeld,
  chainsVerify,
  occurrencesOnce,
];
