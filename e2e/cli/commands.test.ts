import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Api, Launched, providerKey, tenonBin, useTenon } from '@tenon/testing';
import { TestIssuer } from '@tenon/testing/test-issuer';
import { afterAll, describe, expect, test } from 'vitest';
import { Shell } from './shell.ts';

const issuer = await TestIssuer.start({ ann: { groups: ['ops'] } });
afterAll(() => issuer.close());
const tenon = useTenon({ variables: issuer.variables });

describe.concurrent('slash commands', () => {
  async function stage(options) {
    const tenant = await tenon.tenant(options);
    const ann = tenant.api.as('ann');
    const id = await ann.session({ metadata: { ticket: 7 } });
    const send = (command, api = ann) => api.request('POST', `/v1/sessions/${id}/commands`, { command });
    const say = async (command) => {
      const { body } = await send(command);
      return body.text ?? `${body.error.code}: ${body.error.message}`;
    };
    return { ...tenant, ann, id, send, say };
  }

  test('choose the model and the effort of one session', async () => {
    const { admin, ann, id, say, send, model } = await stage({
      provider: { models: { big: {}, small: {} } },
    });
    const asked = async (session = id) => {
      await ann.ask(session, 'hi');
      const { body } = model.requests.at(-1);
      return [body.model, body.reasoning_effort];
    };
    expect(await say('/models')).toBe('main:big (in use)\nmain:small');
    expect(await say('/model huge')).toMatch(/^invalid_request: .*main:small/);
    expect(await say('/effort lots')).toMatch(/^invalid_request: .*low, medium/);
    await say('/model small');
    await say(' /Effort high ');
    expect(await asked()).toEqual(['small', 'high']);
    const { session } = (await send('/new')).body;
    expect(session).toMatchObject({ last_seq: 0, user: 'ann', metadata: { ticket: 7 } });
    expect(await asked(session.id)).toEqual(['small', 'high']);
    expect(await asked(await ann.session())).toEqual(['big', undefined]);

    await say('/model default');
    await say('/effort default');
    expect(await say('/fast')).toContain('There is no fast model');
    await admin.patch('/v1/settings', { models: { fast: 'small' } });
    await say('/fast');
    expect(await asked()).toEqual(['small', undefined]);
    expect(await say('/fast')).toBe('The model is now main:big, the agent’s own.');
  });

  test('report on a conversation, rewind it and compact it', async () => {
    const { ann, id, say, model } = await stage({
      model: { context: '100k', pricing: { input: 1000, output: 1000 } },
      tenant: { limits: { budget: { usd: 500, period: 'day' } } },
    });
    await ann.ask(id, 'First');
    await ann.ask(id, 'Second');
    expect(await say('/status')).toMatch(/Model: main:big\n.*of 100,000 \(0%\), 4 messages.*\$0\.06/s);
    expect(await say('/cost')).toContain('The tenant’s budget: $0.06 of $500.00 this day');
    await say('/rewind');
    expect(await say('/status')).toContain('2 messages');
    await say('/rewind undo');
    expect(await say('/compact keep the\nnumbers')).toMatch(/^Compacted from/);
    expect(JSON.stringify(model.requests.at(-1).body)).toContain('keep the\\nnumbers');
    expect(await say('/status')).toContain('1 compaction');
  });

  test('tighten permissions but never loosen them, and manage only the caller’s skills', async () => {
    const { admin, ann, say, model } = await stage({ agent: { permissions: { deny: ['exec(rm *)'] } } });
    expect(await say('/permissions plan')).toBe('Mode: plan (the agent’s is default)\ndeny: exec(rm *)');
    expect(await say('/permissions allow')).toMatch(/^forbidden/);

    const skill = (name) => ({ content: `---\nname: ${name}\ndescription: About ${name}.\n---\nText.` });
    await admin.put('/v1/skills/shared', skill('shared'));
    await ann.put('/v1/skills/mine', skill('mine'));
    expect(await say('/skills')).toBe('mine: About mine.\nshared: About shared.');
    expect(await say('/skill-remove shared')).toMatch(/^not_found/);
    await say('/skill-remove mine');
    expect(await say('/skills')).toBe('shared: About shared.');
    expect(await say('/skill-install')).toMatch(/^invalid_request: Write/);

    await admin.put('/v1/mcp-servers/docs', { url: model.url, enabled: false });
    expect(await say('/mcp')).toBe('docs: disabled');
    expect(await say('/mcp reconnect docs')).toMatch(/^forbidden/);
  });

  test('are all listed, and give a user token neither a model nor a skill', async () => {
    const { api, ann, id, say, send, model } = await stage();
    const names =
      'new compact rewind model models fast effort status cost permissions skills skill-install skill-remove mcp help';
    expect((await ann.get('/v1/commands')).data.map(({ name }) => name).join(' ')).toBe(names);
    expect((await say('/help')).split('\n')).toHaveLength(15);
    expect(await say('/constructor')).toMatch(/^invalid_request: There is no command/);
    expect(await say('hello')).toMatch(/^invalid_request/);

    const visitor = new Api(
      tenon.url,
      (await api.post('/v1/tokens', { user: 'ann', agents: ['default'] })).token,
    );
    expect((await visitor.get(`/v1/sessions/${id}`)).id).toBe(id);
    for (const command of ['/model big', `/skill-install ${model.url}`])
      expect((await send(command, visitor)).status).toBe(403);
  });
});

describe.concurrent('tenon', { timeout: 240_000 }, () => {
  test('takes a tenant from its creation through export and erasure to import', async () => {
    using shell = new Shell(tenon.platform);
    const admin = new Api(tenon.url, await shell.text('tenant create acme --budget 5 --label team=ops'));
    await admin.put('/v1/agents/ops', {});
    expect((await shell.run('tenant create acme')).code).toBe(5);
    expect(await shell.json('tenant set acme --name Acme')).toMatchObject({
      name: 'Acme',
      labels: { team: 'ops' },
      limits: { budget: { usd: 5 } },
    });
    const { id, key } = await shell.json('key create --tenant acme --role member --user ann --expires 1h');
    expect((await new Api(tenon.url, key).get('/v1/me')).user).toBe('ann');
    await shell.text(`key revoke ${id} --tenant acme`);
    expect((await admin.get('/v1/keys')).data).toHaveLength(1);

    await shell.text('tenant export acme');
    expect(statSync(join(shell.folder, 'acme.jsonl.gz')).mode & 0o777).toBe(0o600);
    expect((await shell.run('tenant erase acme')).stderr).toContain('--yes');
    await shell.text('tenant erase acme --yes');
    expect((await shell.run('tenant show acme')).code).toBe(4);
    await shell.text('tenant import acme acme.jsonl.gz');
    expect(await shell.text('get agent ops --tenant acme')).toContain('name: ops');
  });

  test('does everyday work, calls any route, and tells failures apart by exit code', async () => {
    const { admin } = await tenon.tenant();
    using shell = new Shell(admin);
    shell.write('notes.md', '# Notes\n\nThe wiki runs on zebra.');
    await shell.text('memory import notes.md --user ann');
    expect(await shell.text('memory search zebra --user ann')).toContain('The wiki runs on zebra.');
    expect(await shell.json('memory search zebra --user bob')).toEqual([]);

    expect(await shell.text('run Look --file notes.md')).toContain('uploads/notes.md');
    const run = await shell.json('run Hello');
    expect(run).toMatchObject({ status: 'completed', output: 'You said: Hello' });
    expect(await shell.text(`session show ${run.session_id}`)).toBe('> Hello\n\nYou said: Hello');
    expect(await shell.text('usage')).toMatch(/\nmain:big +2 +40 +0 +20 .*\ntotal/);
    expect(await shell.text('audit --action document.put')).toContain('agents/default');

    shell.write('body.json', '\uFEFF{\r\n  // kept short\r\n  "instructions": "Hi",\r\n}');
    expect(await shell.json('api put /v1/agents/ops -d @body.json')).toMatchObject({ instructions: 'Hi' });
    const file = await shell.json('api /v1/files?name=notes.md --upload notes.md');
    expect(await shell.text(`api /v1/files/${file.id}`)).toContain('zebra');

    const missing = await shell.run('get agent gone --json');
    expect([missing.code, JSON.parse(missing.stderr).error.code]).toEqual([4, 'not_found']);
    expect((await shell.run('tenant list')).code).toBe(3);
    expect((await shell.run('session list --nope')).code).toBe(2);
    using nowhere = new Shell();
    expect((await nowhere.run('session list')).code).toBe(7);
  });

  test('changes the model of a session that it continues, and refuses options that would do nothing', async () => {
    const { admin } = await tenon.tenant({ provider: { models: { big: {}, small: {} } } });
    using shell = new Shell(admin);
    const id = await admin.session();
    await shell.text(`run Hi --session ${id} --agent default --model main:small`);
    expect((await admin.get(`/v1/sessions/${id}`)).model).toBe('main:small');
    expect((await shell.run(`run Hi --session ${id} --agent ops`)).stderr).toContain('is with "default"');
    expect((await shell.run('task submit Fix --accept Fixed --ref v1')).stderr).toContain(
      '--ref needs --git',
    );
  });

  test('keeps contexts in a file with comments, and never writes over one that it cannot read', async () => {
    const [one, two] = [await tenon.tenant(), await tenon.tenant()];
    using shell = new Shell();
    const stored = () => readFileSync(join(shell.folder, 'contexts.json'), 'utf8');
    shell.write(
      'contexts.json',
      `\uFEFF{\r\n  // mine\r\n  "contexts": {"one": {"url": "${tenon.url}", "key": "${one.api.key}",},},\r\n}`,
    );
    await shell.text(`login ${tenon.url} --context two --with-key`, `${two.api.key}\n`);
    expect((await shell.json('api /v1/me')).tenant).toBe(two.code);
    expect((await shell.json('api /v1/me --context one')).tenant).toBe(one.code);
    expect(stored()).toContain('// mine');
    expect(statSync(join(shell.folder, 'contexts.json')).mode & 0o777).toBe(0o600);
    expect(await shell.text('context --json')).not.toContain(one.api.key);

    await shell.text(`context set one --url ${one.model.url}`);
    expect(stored()).not.toContain(one.api.key);

    const broken = stored().replace('"contexts":', '"contexts"');
    shell.write('contexts.json', broken);
    expect(await shell.run('context use local')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/contexts\.json:3: /),
    });
    expect(stored()).toBe(broken);
  });

  test('signs in with the device flow, and renews the token', async () => {
    const { code } = await tenon.tenant({ tenant: { oidc: { roles: { ops: 'member' } } } });
    using shell = new Shell();
    const login = await shell.start(`login ${tenon.url} --context work`).untilPrinted('Waiting');
    await issuer.visit(/Open (\S+)/.exec(login.stderr)[1], 'ann');
    expect(await login.exited).toBe(0);
    expect(login.stdout).toContain(`member of ${code}`);

    const read = () => JSON.parse(readFileSync(join(shell.folder, 'contexts.json'), 'utf8'));
    const config = read();
    Object.assign(config.contexts.work.login, { token: 'expired', expires_at: '2020-01-01T00:00:00Z' });
    shell.write('contexts.json', JSON.stringify(config));
    expect(await shell.text('run Hello')).toBe('You said: Hello');
    expect(read().contexts.work.login.token).not.toBe('expired');
    await shell.text('logout');
    expect((await shell.run('run Hello')).code).toBe(3);
  });

  test('keeps to a token that cannot be renewed just now, until it expires', async () => {
    const { api, code } = await tenon.tenant();
    using shell = new Shell();
    // A gateway that turns every sign-in away, and passes on the rest.
    await using busy = createServer(async ({ url, headers: { authorization } }, response) => {
      if (url.startsWith('/v1/sign-in')) response.writeHead(503).end();
      else response.end(await (await fetch(tenon.url + url, { headers: { authorization } })).text());
    }).listen(0, '127.0.0.1');
    await once(busy, 'listening');
    const expiringIn = (ms) => {
      const login = { token: api.key, refresh_token: 'r', expires_at: new Date(Date.now() + ms) };
      const work = { url: `http://127.0.0.1:${busy.address().port}`, login };
      shell.write('contexts.json', JSON.stringify({ current: 'work', contexts: { work } }));
      return shell.run('api /v1/me');
    };
    expect((await expiringIn(29_000)).stdout).toContain(code);
    expect((await expiringIn(0)).stderr).toContain('503');
  });

  test('doctor passes a sound tenant, and says how to mend a key, a secret and an MCP server', async () => {
    const { admin, model } = await tenon.tenant({ agent: { permissions: { mode: 'ask' } } });
    using shell = new Shell(admin, { TENON_ADMIN_KEY: tenon.platform.key });
    const sound = await shell.text('doctor');
    for (const subject of ['servers', 'services', 'shared pool', 'sandbox', 'model main:big'])
      expect(sound).toMatch(new RegExp(`^ok +${subject}:`, 'm'));
    expect((await admin.get('/v1/sessions')).data).toEqual([]);

    const provider = (api_key) => ({ protocol: 'openai', base_url: model.url, api_key, models: { big: {} } });
    await admin.put('/v1/providers/main', provider(`${providerKey}-old`));
    await admin.put('/v1/providers/spare', provider('${secret:gone}'));
    await admin.put('/v1/mcp-servers/docs', { command: 'no-such-program' });
    const { code, stdout } = await shell.run('doctor');
    expect(code).toBe(1);
    expect(stdout).toMatch(/problem model main:big: .*\n.*refuses the key/);
    expect(stdout).toMatch(/problem model spare:big: .*\n.*tenon secret set/);
    expect(stdout).toMatch(/problem MCP server docs: .*must be installed/s);
  });

  test('completes commands, options and their values in bash', async () => {
    using shell = new Shell();
    const script = `tenon() { "${process.execPath}" "${tenonBin}" "$@"; }; source <(tenon completion bash)
      try() { COMP_WORDS=(tenon "$@"); COMP_CWORD=$#; _tenon; echo "\${COMPREPLY[*]}"; }
      try doc; try --user ann tenant e; try chat --res; try chat --lang ''; try get ag; try apply -f ''`;
    const bash = new Launched('bash', ['-c', script], shell.variables);
    await bash.exited;
    expect(bash.stdout.split('\n')).toEqual([
      'doctor',
      'export erase',
      '--resume',
      'en zh ja ko',
      'agents',
      '',
      '',
    ]);
  });

  test('loads no server code for a client command', async () => {
    const { admin } = await tenon.tenant();
    const hook = `import m from 'node:module'; m.registerHooks({ load: (url, context, next) => (console.error(url), next(url, context)) });`;
    using shell = new Shell(admin, {
      NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(hook)}`,
    });
    const sourcesOf = (url) => JSON.parse(readFileSync(new URL(`${url}.map`), 'utf8')).sources;
    const { stderr } = await shell.run('get agents');
    // A chunk's source map names the packages that are bundled into it.
    const loaded = stderr
      .match(/^file:.*/gm)
      .flatMap((url) => (existsSync(new URL(`${url}.map`)) ? [url, ...sourcesOf(url)] : url))
      .join('\n');
    expect(loaded).toContain('node_modules/zod/');
    expect(loaded).not.toMatch(
      /node_modules\/(@nestjs|@prisma|@opentelemetry|pg|nats|bullmq|fastify|ink|react)\//,
    );
  });
});
