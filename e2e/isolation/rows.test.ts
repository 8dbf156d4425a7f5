import { readFileSync, globSync } from 'node:fs';
import { Database } from '@tenon/database';
import { Environment } from '@tenon/runtime';
import { cloneDatabase, sql } from '@tenon/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';

let urls;
let database;

const ourTables = `
  select c.oid, relname, relrowsecurity and relforcerowsecurity as forced, relispartition,
    exists (select from pg_attribute where attrelid = c.oid and attname = 'owner') as has_owner,
    (select pg_get_expr(polqual, polrelid) from pg_policy where polrelid = c.oid and polname = 'in_scope') as policy,
    has_table_privilege('tenon_service', c.oid, 'select, insert, update, delete') as granted
  from pg_class c where relnamespace = 'public'::regnamespace and relkind in ('r', 'p')`;

beforeAll(async () => {
  urls = await cloneDatabase();
  database = new Database(new Environment({ TENON_DATABASE_URL: urls.service, TENON_DATABASE_POOL: '1' }));
  await sql(
    urls.owner,
    `insert into sessions (tenant_id, id, owner, agent, metadata) values
      ('a', 'a-ann', 'user:ann', 'x', '{}'), ('a', 'a-bob', 'user:bob', 'x', '{}'), ('a', 'a-ops', 'group:ops', 'x', '{}'),
      ('a', 'a-own', 'tenant', 'x', '{}'), ('b', 'b-ann', 'user:ann', 'x', '{}')`,
  );
});
afterAll(() => database.onApplicationShutdown());

const visible = (tenant, owners) =>
  database.transaction({ tenant, owners }, async (tx) =>
    (await tx.session.findMany({ orderBy: { id: 'asc' } })).map(({ id }) => id),
  );

test('every table that services can reach has forced row-level security, by owner too if it has one', async () => {
  const reachable = (await sql(urls.owner, ourTables)).filter(({ granted }) => granted);
  expect(reachable.map(({ relname }) => relname)).toContain('events');
  const unprotected = reachable.filter(
    ({ forced, policy, has_owner }) =>
      !forced || !/app_tenant|app\.platform/.test(policy) || (has_owner && !policy.includes('app_owners')),
  );
  expect(unprotected.map(({ relname }) => relname)).toEqual([]);
});

test('tenant_id leads every primary, unique and foreign key of a tenant table', async () => {
  const offenders = await sql(
    urls.owner,
    `select name from (
       select conrelid as rel, conkey[1] as first, conname as name from pg_constraint where contype = 'f'
       union all select indrelid, indkey[0], indexrelid::regclass::name from pg_index where indisunique
     ) keys join pg_attribute a on a.attrelid = rel and a.attname = 'tenant_id' where a.attnum <> first`,
  );
  expect(offenders).toEqual([]);
});

test('only the service role may run a SECURITY DEFINER function, and each has a fixed search path', async () => {
  const definers = await sql(
    urls.owner,
    `select proname, has_function_privilege('public', oid, 'execute') or proconfig::text not like '%search_path%' or proconfig is null as loose
     from pg_proc where pronamespace = 'public'::regnamespace and prosecdef`,
  );
  expect(definers.length).toBeGreaterThan(0);
  expect(definers.filter(({ loose }) => loose)).toEqual([]);
});

test('the Prisma schema names only columns that the migrations made', async () => {
  const schema = globSync('prisma/schema/*.prisma')
    .map((file) => readFileSync(file, 'utf8'))
    .join('\n');
  const declared = [...schema.matchAll(/^model \w+ \{(.*?)@@map\("(\w+)"\)/gms)].flatMap(
    ([, fields, table]) =>
      [
        ...fields.matchAll(
          /^ {2}(\w+) +(?:String|Int|BigInt|Float|Boolean|Json|Bytes|DateTime|Unsupported)/gm,
        ),
      ].map(([, column]) => `${table}.${column}`),
  );
  const actual = await sql(
    urls.owner,
    `select table_name || '.' || column_name as name from information_schema.columns where table_schema = 'public'`,
  );
  expect(declared).toContain('events.seq');
  expect(declared.filter((column) => !actual.some(({ name }) => name === column))).toEqual([]);
});

test('a query with no filter returns only the caller’s rows', async () => {
  expect(await visible('a', ['user:ann'])).toEqual(['a-ann']);
  expect(await visible('a', ['user:ann', 'group:ops'])).toEqual(['a-ann', 'a-ops']);
  expect(await visible('a', ['tenant'])).toEqual(['a-own']);
  expect(await visible('b', ['user:ann'])).toEqual(['b-ann']);
  expect(await visible('a', [])).toEqual([]);
  expect(await visible('', ['user:ann'])).toEqual([]);
  expect(await sql(urls.service, 'select * from sessions')).toEqual([]);
});

test('a user id cannot widen the scope, whatever it holds', async () => {
  for (const id of ['x,user:bob', 'x","user:bob', 'x,*', '*', 'x"}', 'x\\'])
    expect(await visible('a', [`user:${id}`])).toEqual([]);
});

test('a row cannot be written into another scope', async () => {
  const insert = (tenant_id, owner) =>
    database.transaction({ tenant: 'a', owners: ['user:ann'] }, (tx) =>
      tx.session.create({ data: { tenant_id, owner, id: 'new', agent: 'x', metadata: {} } }),
    );
  await expect(insert('b', 'user:ann')).rejects.toThrow('row-level security');
  await expect(insert('a', 'user:bob')).rejects.toThrow('row-level security');
});

test('a pooled connection keeps no scope, also after a failure', async () => {
  const scope = { tenant: 'a', owners: ['user:ann'] };
  await expect(database.transaction(scope, () => Promise.reject(new Error('failed midway')))).rejects.toThrow(
    'midway',
  );
  expect(await database.call(scope, 'list_events', { session: 'a-ann', after: 0, limit: 1 })).not.toBeNull();
  expect(await database.lookup('list_events', { session: 'a-ann', after: 0, limit: 1 })).toBeNull();
});

test('a transaction can lock a row and then update it', async () => {
  const updated = await database.transaction({ tenant: 'a', owners: ['user:ann'] }, async (tx) => {
    await tx.$executeRaw`select from sessions for update`;
    return tx.session.updateMany({ data: { title: 'locked' } });
  });
  expect(updated.count).toBe(1);
});

test.each(['owner', 'superuser'])('a service refuses to start as the %s', async (role) => {
  const bypassing = new Database(new Environment({ TENON_DATABASE_URL: urls[role] }));
  await expect(bypassing.onModuleInit()).rejects.toThrow('bypasses row-level security');
  await bypassing.onApplicationShutdown();
});
