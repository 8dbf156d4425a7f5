import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { postgresBin } from '@tenon/servers';
import { Api, sql, TestTenon } from '@tenon/testing';
import { extract } from 'tar';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { calling, script } from './script.ts';

const folder = join(import.meta.dirname, 'versions');
const commits = readdirSync(folder).map((file) => file.replace('.tar.gz', ''));

test('the versions that are kept are those that the docs promise to open', () => {
  const docs = readFileSync(join(import.meta.dirname, '../../docs/compatibility.md'), 'utf8');
  const promised = [...docs.matchAll(/^\| \d+ +\| `(\w{12})`/gm)].map(([, commit]) => commit);
  expect(promised).not.toEqual([]);
  expect(new Set(commits)).toEqual(new Set(promised));
});

describe.each(commits)('an installation that was made at %s', (commit) => {
  const database = `kept_${commit}`;
  const urlOf = (role, name = database) => inject('postgres')[role].replace(/\/tenon$/, `/${name}`);
  let tenon, answers, unfinished, admin, ann;

  beforeAll(async () => {
    const variables = { TENON_DATABASE_URL: urlOf('service'), TENON_DATABASE_OWNER_URL: urlOf('owner') };
    // With these variables, that option only keeps it from cloning today's database.
    tenon = new TestTenon({ variables, embeddedPostgres: true });
    const cwd = tenon.home;
    await extract({ file: join(folder, `${commit}.tar.gz`), cwd });
    await sql(urlOf('superuser', 'postgres'), `create database ${database} owner tenon_owner`);
    const restore = [
      '--no-psqlrc',
      '--quiet',
      '--single-transaction',
      '--set=ON_ERROR_STOP=1',
      '--file=dump.sql',
    ];
    await promisify(execFile)(join(postgresBin(), 'psql'), [...restore, urlOf('superuser')], { cwd });
    await tenon.start();
    ({ answers, unfinished } = JSON.parse(readFileSync(join(cwd, 'recorded.json'), 'utf8')));
    [admin, ann] = [unfinished.keys.admin, unfinished.keys.ann].map((key) => new Api(tenon.url, key));
  });

  afterAll(async () => {
    await tenon.stop();
    tenon.checkLog();
  });

  test('gives every answer that it gave then, perhaps with more fields', async () => {
    const callers = { platform: tenon.platform, admin, ann };
    expect(answers.length).toBeGreaterThan(100);
    for (const { as, path, body } of answers)
      expect.soft({ body: await callers[as].get(path) }, `${path} as ${as}`).toMatchObject({ body });
  });

  describe('once its provider has an address again', () => {
    let model;

    // The key stays what it was: a secret, which the provider refuses unless it is decrypted rightly.
    beforeAll(async () => {
      model = tenon.provider.serve(script);
      await admin.put('/v1/providers/main', {
        ...(await admin.get('/v1/providers/main')),
        base_url: model.url,
      });
    });

    test('finishes the runs that waited for an approval, for their turn and for a function', async () => {
      const { asking, queued, calling: waiting } = unfinished;
      await ann.post(`/v1/approvals/${asking.waiting_for[0].id}`, { decision: 'allow' });
      await ann.post(`/v1/runs/${waiting.id}/tool-results`, {
        call_id: waiting.waiting_for[0].id,
        output: 'Lisbon',
      });
      expect(await ann.settled(queued)).toMatchObject({
        status: 'completed',
        output: expect.stringContaining('approved'),
      });
      expect((await ann.settled(asking.id)).status).toBe('completed');
      expect((await ann.settled(waiting.id)).output).toBe('Result: Lisbon');
    });

    test('goes back to a checkpoint, and takes a turn with its history, prompt and files', async () => {
      const { session } = unfinished;
      expect((await ann.post(`/v1/sessions/${session}/rewind`, {})).data.files_changed).toBe(1);
      expect(
        (await ann.ask(session, calling('exec', { command: 'echo " again" >> a.txt; cat a.txt' }))).output,
      ).toContain('first again');
      expect(model.requests.findLast(({ body }) => body.model === 'big')).toMatchObject({
        system: expect.stringContaining('Be brief. 简短。'),
        userTexts: expect.arrayContaining(['Checkout uses orders-eu.']),
      });
      expect((await ann.tool(session, 'use_skill', { name: 'deploy' })).output).toContain(
        'Read steps.txt first.',
      );
    });

    test.each(['keyword', 'fts', 'vector'])('finds a memory by %s', async (mode) => {
      const { data } = await ann.post('/v1/memories/search', { query: 'pager rotates', mode });
      expect(data[0]).toMatchObject({
        content: 'The pager rotates on Mondays.',
        metadata: { from: 'handbook' },
      });
      expect(model.embedded.flat()).not.toContain('The pager rotates on Mondays.');
    });

    test('does not repeat work that is sent again under its old key', async () => {
      for (const { path, body, headers, field, id } of unfinished.repeats)
        expect((await ann.post(path, body, headers))[field], path).toBe(id);
    });

    test('carries its audit chain on', async () => {
      const before = answers.find(({ path }) => path.startsWith('/v1/audit?')).body.data.length;
      await expect.poll(() => admin.get('/v1/audit/verify')).toMatchObject({ valid: true, unsealed: 0 });
      expect((await admin.get('/v1/audit/verify')).sealed_through).toBeGreaterThan(before);
    });
  });
});
