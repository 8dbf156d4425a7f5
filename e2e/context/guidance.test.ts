import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Api, steps, useSharedTenon } from '@tenon/testing';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, onTestFinished, test } from 'vitest';

const tenon = useSharedTenon();

const skill = (name, description = `Does ${name}.`, body = `Steps of ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;
const zip = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, strToU8(text)])));
const asNotepadSaves = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`);

async function world(options) {
  const tenant = await tenon.tenant(options);
  await tenant.admin.put('/v1/users/ann', { groups: ['ops'] });
  const systemFor = async (api, session) => {
    await api.ask(typeof session === 'string' ? session : await api.session(session), 'hello');
    return tenant.model.requests.at(-1).system;
  };
  return { ...tenant, ann: tenant.api.as('ann'), bob: tenant.api.as('bob'), systemFor };
}

describe('prompt files', () => {
  test('they follow the instructions in order of precedence, and a scope overrides the team', async () => {
    const { admin, ann, bob, systemFor } = await world({ agent: { instructions: 'the instructions' } });
    for (const file of ['MEMORY', 'HEARTBEAT', 'SOUL', 'TOOLS', 'AGENTS'])
      await admin.put(`/v1/prompts/${file}.md`, `team-${file}`);
    await ann.put('/v1/prompts/SOUL.md', asNotepadSaves('ann-SOUL\n温和'));
    await ann.put('/v1/prompts/AGENTS.md', { content: 'ann-AGENTS' });
    await ann.put('/v1/prompts/HEARTBEAT.md', '');
    await ann.put('/v1/prompts/TOOLS.md?scope=group&group=ops', 'ops-TOOLS');

    const texts = async (api, session) =>
      (await systemFor(api, session)).match(/the instructions(?! above)|\b(team|ann|ops)-[A-Z]+/g).join();
    expect(await texts(bob)).toBe(
      'the instructions,team-AGENTS,team-TOOLS,team-SOUL,team-HEARTBEAT,team-MEMORY',
    );
    expect(await texts(ann)).toBe('the instructions,team-AGENTS,ann-AGENTS,team-TOOLS,ann-SOUL,team-MEMORY');
    expect(await texts(ann, { group: 'ops' })).toBe(
      'the instructions,team-AGENTS,ops-TOOLS,team-SOUL,team-HEARTBEAT,team-MEMORY',
    );
    expect(await ann.get('/v1/prompts/SOUL.md')).toMatchObject({ content: 'ann-SOUL\n温和', scope: 'user' });
  });

  test('a change leaves the system prompt frozen, is told once in the next turn, and joins the next epoch', async () => {
    const { admin, ann, model, systemFor } = await world({ script: () => 'ok' });
    await admin.put('/v1/prompts/SOUL.md', 'Be formal.');
    const session = await ann.session();
    const frozen = await systemFor(ann, session);
    const told = () => model.requests.at(-1).userTexts.filter((text) => text.includes('Be cheerful.'));

    await admin.put('/v1/prompts/SOUL.md', 'Be cheerful.');
    expect(await systemFor(ann, session)).toBe(frozen);
    expect(await systemFor(ann, session)).toBe(frozen);
    expect(told()).toHaveLength(1);
    expect(await systemFor(ann)).toContain('Be cheerful.');

    await admin.put('/v1/agents/default', { instructions: 'New instructions.' });
    expect(await systemFor(ann, session)).toContain('Be cheerful.');
    expect(told()).toEqual([]);

    await admin.delete('/v1/prompts/SOUL.md');
    await ann.post(`/v1/sessions/${session}/compact`);
    expect(await systemFor(ann, session)).not.toContain('SOUL.md');
  });

  test('bad requests are refused with the cause', async () => {
    const { admin, ann } = await world();
    const member = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'member', user: 'mel' })).key);
    const put = async (api, path, body = 'text', headers) =>
      (await api.request('PUT', `/v1/prompts/${path}`, body, headers)).status;
    expect(await put(admin, 'SOUL.md')).toBe(201);
    expect(await put(admin, 'SOUL.md', await admin.get('/v1/prompts/SOUL.md'), { 'if-match': '"1"' })).toBe(
      200,
    );
    expect(await put(admin, 'SOUL.md', 'other', { 'if-match': '"2"' })).toBe(409);
    expect(await put(member, 'SOUL.md?scope=team')).toBe(403);
    expect(await put(member, 'SOUL.md?scope=group&group=ops')).toBe(403);
    expect(await put(ann, 'SOUL.md?scope=group')).toBe(400);
    expect(await put(admin, 'SOUL.md?scope=user')).toBe(400);
    expect(await put(ann, 'OTHER.md')).toBe(400);
    expect(await put(ann, 'SOUL.md', 'x'.repeat(32_001))).toBe(413);
    expect(await member.get('/v1/prompts/SOUL.md?scope=team')).toMatchObject({
      content: 'text',
      revision: 1,
    });
  });

  test('erasing a user leaves nothing in a cache for a namesake', async () => {
    const { admin, ann, systemFor } = await world();
    await ann.put('/v1/prompts/MEMORY.md', 'private-fact');
    await ann.put('/v1/skills/private-skill', skill('private-skill'));
    expect(await systemFor(ann)).toMatch(/private-skill[^]*private-fact/);
    await admin.delete('/v1/users/ann');
    await admin.put('/v1/users/ann', {});
    expect(await systemFor(ann)).not.toContain('private-');
  });
});

describe('skills', () => {
  const use = (name) => ({ calls: [{ name: 'use_skill', input: { name } }] });

  test('only names and descriptions are in the prompt until use_skill, and a change applies to the next run', async () => {
    const { admin, ann, bob, model, systemFor } = await world({
      script: steps(use('deploy'), ({ results }) => results[0]),
    });
    await admin.put('/v1/skills/deploy', asNotepadSaves(skill('deploy', 'Ships it: carefully')));
    const session = await ann.session();
    expect((await ann.ask(session, 'ship')).output).toBe('Steps of deploy.');
    expect(model.requests[0].system).toContain('- deploy: Ships it: carefully');
    expect(JSON.stringify(model.requests[0].body)).not.toContain('Steps of');

    await ann.put('/v1/skills/deploy', { content: skill('deploy', 'Her way.', 'Her steps.') });
    expect((await ann.ask(session, 'ship')).output).toBe('Her steps.');
    expect(model.requests.at(-1).system).toContain('Her way.');
    expect(model.requests.at(-1).system).not.toContain('carefully');
    expect((await bob.ask(await bob.session(), 'ship')).output).toBe('Steps of deploy.');
    expect(await systemFor(ann, { group: 'ops' })).not.toContain('Her way.');

    await ann.delete('/v1/skills/deploy');
    await admin.delete('/v1/skills/deploy');
    expect(await systemFor(ann, session)).not.toContain('deploy');
    expect(model.requests.at(-1).tools).not.toContain('use_skill');
  });

  test('a skill that disables model invocation is for people alone, also as Windows saves it', async () => {
    const { api, model } = await world({ script: steps(use('wipe'), ({ results }) => results[0]) });
    await api.put('/v1/skills/other', skill('other'));
    await api.put('/v1/skills/wipe', asNotepadSaves(skill('wipe', 'Wipes.\ndisable-model-invocation: true')));
    expect((await api.ask(await api.session(), 'go')).output).toContain('no skill "wipe"');
    expect(model.requests[0].system).not.toContain('wipe');
    expect((await api.tool(await api.session(), 'use_skill', { name: 'wipe' })).output).toBe(
      'Steps of wipe.',
    );
  });

  test('bundled files can be read and run in the sandbox, but not changed', async () => {
    const { ann } = await world();
    const install = (word) =>
      ann.put(
        '/v1/skills/greet',
        zip({
          'greet/SKILL.md': skill('greet'),
          'greet\\scripts\\hi.sh': `#!/bin/sh\r\necho ${word}\r\n`,
          '__MACOSX/greet/._SKILL.md': 'x',
        }),
      );
    expect((await install('hello')).files).toEqual([{ path: 'scripts/hi.sh', size: 21 }]);
    const session = await ann.session();
    const open = async () =>
      /are in (\S+),/.exec((await ann.tool(session, 'use_skill', { name: 'greet' })).output)[1];
    const script = `${await open()}/scripts/hi.sh`;

    expect((await ann.tool(session, 'exec', { command: script })).output).toContain('hello');
    await ann.tool(session, 'exec', { command: `echo changed > ${script}` });
    expect((await ann.tool(session, 'read_file', { path: script })).output).toContain('echo hello');
    await install('howdy');
    await open();
    expect((await ann.tool(session, 'exec', { command: script })).output).toContain('howdy');
  });

  test('a refused archive leaves the installed skill as it was', async () => {
    const { api } = await world();
    await api.put('/v1/skills/safe', skill('safe'));
    const put = (files) =>
      api.request('PUT', '/v1/skills/safe', zip({ 'SKILL.md': skill('safe', 'New.'), ...files }));
    expect(await put({ '../outside': 'x' })).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining('../outside') } },
    });
    expect((await put({ big: '0'.repeat(21 * 1024 * 1024) })).status).toBe(413);
    expect(await api.get('/v1/skills/safe')).toMatchObject({ description: 'Does safe.', revision: 1 });
  });

  test('an agent writes a skill only with approval, even in mode allow', async () => {
    const input = {
      name: 'triage',
      description: 'Sorts: "alerts"',
      instructions: 'Look first.',
      files: { 'notes/a.md': 'A' },
    };
    const { ann, bob, systemFor, model } = await world({
      script: steps({ calls: [{ name: 'write_skill', input }] }, 'ok'),
    });
    const decide = async (decision) => {
      const run = await ann.ask(await ann.session(), 'remember how');
      expect(run.status).toBe('waiting');
      expect((await ann.get('/v1/skills')).data).toEqual([]);
      await ann.post(`/v1/approvals/${run.waiting_for[0].id}`, { decision });
      await ann.settled(run.id);
    };
    await decide('deny');
    await decide('allow');
    expect(await ann.get('/v1/skills/triage')).toMatchObject({
      scope: 'user',
      description: input.description,
      files: [{ path: 'notes/a.md' }],
    });
    model.script = () => 'ok';
    expect(await systemFor(ann)).toContain('triage');
    expect(await systemFor(bob)).not.toContain('triage');
  });
});

describe('skills from git', () => {
  /** A repository behind git's own HTTP back end, and as plain files under /static. */
  async function serveRepository() {
    const root = mkdtempSync(join(tmpdir(), 'tenon-git-'));
    const env = { PATH: process.env.PATH, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: '1' };
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: root,
        env,
      })
        .toString()
        .trim();
    const commit = (files) => {
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), text);
      }
      git('add', '.');
      git('commit', '-qm', 'Change');
      git('update-server-info');
      return git('rev-parse', 'HEAD');
    };
    git('init', '-qb', 'main');

    const server = createServer(async (request, response) => {
      const { pathname, search } = new URL(request.url, 'http://git');
      if (pathname.startsWith('/static/')) {
        const content = await readFile(join(root, '.git', pathname.slice(8))).catch(() => undefined);
        return response.writeHead(content ? 200 : 404).end(content);
      }
      const cgi = {
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers['content-type'],
      };
      const { stdout } = spawnSync('git', ['http-backend'], {
        env: { ...env, ...cgi },
        input: await buffer(request),
      });
      const end = stdout.indexOf('\r\n\r\n');
      const headers = Object.fromEntries(
        stdout
          .toString('latin1', 0, end)
          .split('\r\n')
          .map((line) => line.split(': ')),
      );
      response.writeHead(parseInt(headers.Status ?? '200'), headers).end(stdout.subarray(end + 4));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => {
      server.close();
      rmSync(root, { recursive: true });
    });
    return { root, git, commit, host: `127.0.0.1:${server.address().port}` };
  }

  test('the skill is found by its name or path, at any ref', async () => {
    const { root, git, commit, host } = await serveRepository();
    commit({
      'skills/pdf/SKILL.md': skill('pdf', 'Old.'),
      'skills/pdf/forms.md': 'F',
      'misc/SKILL.md': skill('sheets'),
    });
    git('tag', 'v1');
    symlinkSync('../skills', join(root, 'misc/link'));
    const head = commit({ 'skills/pdf/SKILL.md': skill('pdf', 'New.') });
    const { api } = await world({ tenant: { egress_allow: [host] } });
    const url = `http://${host}/.git`;

    expect(await api.put('/v1/skills/pdf', { git: `http://me:token@${host}/.git` })).toMatchObject({
      description: 'New.',
      files: [{ path: 'forms.md' }],
      source: `${url}#${head}`,
    });
    expect(await api.put('/v1/skills/pdf', { git: `http://${host}/static`, ref: 'v1' })).toMatchObject({
      description: 'Old.',
    });
    expect(await api.put('/v1/skills/sheets', { git: url, ref: 'v1', path: 'misc/' })).toMatchObject({
      files: [],
    });
    await expect(api.put('/v1/skills/sheets', { git: url, path: 'misc' })).rejects.toThrow(/400.*link/);
    await expect(api.put('/v1/skills/pdf', { git: url, ref: 'none' })).rejects.toThrow(/400.*none/);
    await expect(api.put('/v1/skills/other', { git: url, ref: 'v1' })).rejects.toThrow(
      /400.*skills\/pdf\/SKILL.md/,
    );
  });

  test('/skill-install takes the address of a folder that a URL must escape', async () => {
    const { git, commit, host } = await serveRepository();
    git('tag', 'pdf@1', commit({ '技能 库/pdf/SKILL.md': skill('pdf') }));
    commit({ 'README.md': 'Later.' });
    const { api } = await world({ tenant: { egress_allow: [host] } });
    const command = `/skill-install http://${host}/.git/tree/pdf%401/技能%20库/pdf`;
    const { text } = await api.post(`/v1/sessions/${await api.session()}/commands`, { command });
    expect(text).toContain('Installed the skill pdf.');
  });

  test('a private address that the tenant may not reach, or another scheme, is refused', async () => {
    const { commit, host, root } = await serveRepository();
    commit({ 'SKILL.md': skill('pdf') });
    const { api } = await world();
    await expect(api.put('/v1/skills/pdf', { git: `http://${host}/.git` })).rejects.toThrow(
      /400.*could not be read/,
    );
    await expect(api.put('/v1/skills/pdf', { git: `file://${root}` })).rejects.toThrow(/400.*http or https/);
    const allowed = await world({ tenant: { egress_allow: [host] } });
    expect((await allowed.api.put('/v1/skills/pdf', { git: `http://${host}/.git` })).name).toBe('pdf');
  });
});
