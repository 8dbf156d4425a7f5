import { Database } from '@tenon/database';
import { Environment } from '@tenon/runtime';
import { cloneDatabase, sql } from '@tenon/testing';
import * as fc from 'fast-check';
import { Client } from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';

let urls;
let database;

beforeAll(async () => {
  urls = await cloneDatabase();
  database = new Database(new Environment({ TENON_DATABASE_URL: urls.service }));
  await sql(
    urls.owner,
    `insert into sessions (tenant_id, id, owner, agent, metadata)
       select tenant, id, 'tenant', 'x', '{}' from unnest('{a,b}'::text[]) tenant, unnest('{free,locked}'::text[]) id;
     create function count_in(p_session text) returns json language sql as $$
       select lock_session(p_session);
       update sessions set run_count = run_count + 1 where id = p_session returning to_json(run_count) $$;
     create function describe_call() returns json language sql
       return json_build_object('tenant', app_tenant(), 'owners', app_owners(), 'commit', pg_current_xact_id());
     grant execute on function count_in, describe_call to tenon_service`,
  );
});
afterAll(() => database.onApplicationShutdown());

const countIn = (tenant, session) =>
  database.callInConvoy({ tenant, owners: ['tenant'] }, 'count_in', { session });

test('calls share commits within a tenant only, and each keeps its own scope', async () => {
  const owner = fc.string({ unit: fc.constantFrom('"', '\\', ',', '{', '}', ' ', 'NULL', '*', 'é') });
  const scope = fc.record({ tenant: fc.constantFrom('a', 'b'), owners: fc.array(owner, { maxLength: 3 }) });
  await fc.assert(
    fc.asyncProperty(fc.array(scope, { minLength: 8, maxLength: 60, size: 'max' }), async (scopes) => {
      const seen = await Promise.all(scopes.map((each) => database.callInConvoy(each, 'describe_call', {})));
      expect(seen).toMatchObject(scopes);
      const commits = Map.groupBy(seen, ({ commit }) => commit);
      expect(commits.size).toBeLessThan(scopes.length);
      for (const calls of commits.values()) expect(new Set(calls.map(({ tenant }) => tenant)).size).toBe(1);
    }),
    { seed: 1, numRuns: 15 },
  );
});

test('a refusal reaches its own caller, and the calls around it happen once', async () => {
  const sessions = ['free', 'free', 'free', 'missing', 'free', 'free'];
  const outcomes = await Promise.allSettled(sessions.map((session) => countIn('a', session)));
  expect(outcomes[3].reason).toMatchObject({ code: 'not_found' });
  expect(outcomes.flatMap(({ value }) => value ?? []).toSorted((a, b) => a - b)).toEqual([1, 2, 3, 4, 5]);
});

test('a call that waits for a lock holds up none that travel with it or after it', async () => {
  const holder = new Client(urls.owner);
  await holder.connect();
  await holder.query(`begin; select from sessions where tenant_id = 'b' and id = 'locked' for update`);
  const [first, before, blocked, after] = ['free', 'free', 'locked', 'free'].map((id) => countIn('b', id));
  expect(new Set(await Promise.all([first, before, after]))).toEqual(new Set([1, 2, 3]));
  expect(await countIn('b', 'free')).toBe(4);
  await holder.end();
  expect(await blocked).toBe(1);
});
