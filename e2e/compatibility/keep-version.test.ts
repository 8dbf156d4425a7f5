import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { postgresBin } from '@tenon/servers';
import { Api, TestTenon } from '@tenon/testing';
import { create } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { readEverything } from './answers.ts';
import { fill } from './fill.ts';

/** Work that is due at once, and so never lies in an installation at rest. */
const queues = ['unindexed_runs', 'memory_distillations'];

/** No setting lets these last for years, and the test must find them whenever it runs. */
const expiring = {
  approvals: 'expires_at',
  client_calls: 'expires_at',
  agent_requests: 'expires_at',
  launches: 'ended_at',
  deliveries: 'created_at',
  channel_turns: 'ended_at',
};

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' }).trim();

async function emptyTables(tenon) {
  const tables = await tenon.sql(
    `select relname as name from pg_class c
     left join pg_attribute on attrelid = c.oid and attname = 'tenant_id'
     where relnamespace = 'public'::regnamespace and relkind in ('r', 'p') and not relispartition
       and coalesce(col_description(c.oid, attnum), '') not in ('transient', 'outlives')`,
  );
  const empty = tables.map(({ name }) => `select '${name}' as name where not exists (table ${name})`);
  return (await tenon.sql(empty.join(' union all '))).map(({ name }) => name).toSorted();
}

// Not a check: it makes the file that kept-versions.test.ts opens. See docs/compatibility.md.
test.runIf(process.env.TEST_KEEP)(
  'an installation that holds one of everything is kept under the id of this commit',
  async () => {
    expect(git('status', '--porcelain', 'bin', 'libs', 'prisma', 'services'), 'uncommitted changes').toBe('');
    const tenon = new TestTenon();
    onTestFinished(() => tenon.stop());
    await tenon.start();
    const unfinished = await fill(tenon);
    await expect.poll(() => emptyTables(tenon)).toEqual(queues.toSorted());
    await expect
      .poll(() =>
        tenon.sql(
          'select from memory_scopes where embed_at is not null union all select from audit_entries where seq is null',
        ),
      )
      .toEqual([]);
    for (const [table, column] of Object.entries(expiring))
      await tenon.sql(`update ${table} set ${column} = ${column} + interval '100 years'`);

    const [admin, ann] = [unfinished.keys.admin, unfinished.keys.ann].map((key) => new Api(tenon.url, key));
    const answers = await readEverything({ platform: tenon.platform, admin, ann });
    await tenon.launcher.stop();

    const cwd = tenon.home;
    writeFileSync(join(cwd, 'recorded.json'), JSON.stringify({ answers, unfinished }, null, 1));
    execFileSync(join(postgresBin(), 'pg_dump'), ['--file=dump.sql', tenon.postgres.superuser], { cwd });
    const file = join(import.meta.dirname, 'versions', `${git('rev-parse', '--short=12', 'HEAD')}.tar.gz`);
    await create({ file, cwd, gzip: { level: 9 } }, ['dump.sql', 'keys', 'volume', 'recorded.json']);
  },
  360_000,
);
