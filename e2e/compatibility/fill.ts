import { Api, type Json, providerKey, type TestTenant, type TestTenon } from '@tenon/testing';
import { strToU8, zipSync } from 'fflate';
import { expect, onTestFinished } from 'vitest';
import { FakeSlack, slackTokens } from '../channels/fake-slack.ts';
import { Platform } from '../channels/platform.ts';
import { calling, script } from './script.ts';

/** What the test needs in order to carry on where the installation was left. */
export interface Unfinished {
  keys: { admin: string; ann: string };
  /** Has files, with a checkpoint before the last change. */
  session: string;
  /** Waits for an approval, and `queued` waits behind it. */
  asking: Json;
  queued: string;
  /** Waits for the result of a function tool. */
  calling: Json;
  /** Each of these was sent once, and is known by its key. */
  repeats: { path: string; body: object; headers?: object; field: string; id: string }[];
}

const farOff = '2999-01-01T00:00:00Z';

/** Stores one of everything, through the API. */
export async function fill(tenon: TestTenon): Promise<Unfinished> {
  const [slack, receiver] = [new FakeSlack(), new Platform(() => ({ body: {} }))];
  for (const listener of [slack.platform, receiver]) {
    await listener.start();
    onTestFinished(() => listener.close());
  }
  const spec = { name: 'Acme', labels: { team: 'red' }, limits: { budget: { usd: 100, period: 'month' } } };
  const tenant = await tenon.tenant({
    script,
    tenant: { ...spec, egress_allow: [slack.platform.host, receiver.host] },
  });
  const { admin, code } = tenant;
  await configure(tenant);
  const ann = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'member', user: 'ann' })).key);

  await teach(ann);
  const talk = await converse(ann);
  const repeats = [await askOnce(ann), ...(await automate(tenon, tenant, ann, receiver.url))];
  await chat(tenon, tenant, slack);
  await judge(tenant, ann);
  await ann.post('/v1/lessons', { text: 'Name the region.' });
  await fillPlatform(tenon, tenant);
  // The listeners' ports will be someone else's when this is opened.
  await tenon.platform.put(`/admin/v1/tenants/${code}`, spec);
  return { keys: { admin: admin.key, ann: ann.key }, ...talk, repeats };
}

async function configure({ admin, model }: TestTenant): Promise<void> {
  await admin.put('/v1/secrets/provider', { value: providerKey });
  await admin.put('/v1/providers/main', {
    protocol: 'openai',
    base_url: model.url,
    api_key: '${secret:provider}',
    models: {
      big: { pricing: { input: 3, output: 15 } },
      quick: { pricing: { input: 1 } },
      vec: { kind: 'embedding', pricing: { input: 1 } },
    },
  });
  await admin.patch('/v1/settings', {
    models: { default: 'main:big', fast: 'main:quick', embedding: 'main:vec' },
    memory: {
      conversation: { ttl_days: 36_500 },
      digest: { max_characters: 0 },
      graph: { enabled: true, idle_seconds: 0 },
    },
  });
  await admin.put('/v1/users/ann', { groups: ['ops'], identities: ['chat:UANN'] });
  await admin.put('/v1/tools/locate_user', { description: 'Asks the browser.' });
  await admin.put('/v1/agents/careful', { instructions: 'Be careful.' });
  await admin.put('/v1/agents/careful', {
    instructions: 'Be very careful.',
    permissions: { ask: ['write_file'] },
  });
  await admin.put('/v1/projects/shop', { allow_drafts: true });
}

async function teach(ann: Api): Promise<void> {
  await ann.put('/v1/prompts/SOUL.md', 'Be brief. 简短。', { 'content-type': 'text/markdown' });
  const skill = zipSync({
    'SKILL.md': strToU8('---\nname: deploy\ndescription: Ships the shop.\n---\nRead steps.txt first.'),
    'steps.txt': strToU8('Drain, then ship.'),
  });
  await ann.put('/v1/skills/deploy', skill, { 'content-type': 'application/zip' });
  await ann.post('/v1/files?name=notes.txt', 'Café 😀', { 'content-type': 'text/plain' });
  await ann.post('/v1/memories', {
    items: [
      { content: 'The pager rotates on Mondays.', metadata: { from: 'handbook' } },
      { content: 'Invoices are archived in Lisbon.', group: 'ops' },
    ],
  });
  await ann.post('/v1/memories/documents?name=runbook', '# Runbook\n\nRestart the queue.', {
    'content-type': 'text/markdown',
  });
}

async function converse(ann: Api): Promise<Omit<Unfinished, 'keys' | 'repeats'>> {
  const session = await ann.session({ title: 'Work', metadata: { ticket: 7 }, workspace: 'shop' });
  for (const input of [
    'Checkout uses orders-eu.',
    calling('delegate', { tasks: [{ input: 'Count the orders.' }] }),
    calling('write_file', { path: 'a.txt', content: 'first' }),
    calling('send_file', { path: 'a.txt' }),
    calling('write_file', { path: 'a.txt', content: 'second' }),
  ])
    expect(await ann.ask(session, input)).toMatchObject({ status: 'completed' });

  const { id: fork } = await ann.post(`/v1/sessions/${session}/fork`, {});
  await ann.post(`/v1/sessions/${fork}/compact`, { wait: true });
  await ann.ask(await ann.session({ group: 'ops' }), 'For the group.');
  const messages = [{ id: 'one', role: 'user', content: 'Over AG-UI.' }];
  await ann.post('/v1/agents/default/ag-ui', {
    threadId: 'one',
    runId: 'one',
    messages,
    tools: [],
    context: [],
  });
  await ann.post('/v1/chat/completions', {
    model: 'agent:default',
    messages: [{ role: 'user', content: 'Over OpenAI.' }],
  });

  const asking = await ann.ask(
    await ann.session({ agent: 'careful' }),
    calling('write_file', { path: 'b.txt', content: 'approved' }),
  );
  const queued = await ann.post(`/v1/sessions/${asking.session_id}/runs`, {
    input: calling('read_file', { path: 'b.txt' }),
  });
  return {
    session,
    asking,
    queued: queued.id,
    calling: await ann.ask(await ann.session(), calling('locate_user', {})),
  };
}

async function askOnce(ann: Api): Promise<Unfinished['repeats'][number]> {
  const [path, body, headers] = [
    `/v1/sessions/${await ann.session()}/runs`,
    { input: 'Once.', wait: true },
    { 'idempotency-key': 'once' },
  ];
  return { path, body, headers, field: 'id', id: (await ann.post(path, body, headers)).id };
}

async function automate(
  tenon: TestTenon,
  { admin }: TestTenant,
  ann: Api,
  url: string,
): Promise<Unfinished['repeats']> {
  await admin.put('/v1/subscriptions/ends', { url, events: ['workflow.*'] });
  await admin.put('/v1/workflows/report', { steps: [{ name: 'say', prompt: 'Report.' }] });
  await ann.post('/v1/workflows/report/runs');
  await ann.put('/v1/schedules/later', { at: farOff, input: 'On schedule.', session: 'continue' });
  await ann.post('/v1/schedules/later/run');
  const request = { task: 'Tidy up.', acceptance: ['done'], request_id: 'tidy', project: 'shop' };
  await ann.post('/v1/tasks', { ...request, source: { workspace: 'shop' } });

  const task = { request_id: 'one', session_key: 'one', prompt: 'From a backend.', callback: { url } };
  const hook = await admin.put('/v1/hooks/alerts', { prompt: 'An alert.', delivery_id: '{{ payload.id }}' });
  await ann.post(hook.path, { id: 'one' });
  const repeats = [
    {
      path: '/hooks/agent',
      body: task,
      field: 'task_id',
      id: (await ann.post('/hooks/agent', task)).task_id,
    },
  ];

  await admin.put('/v1/mcp-servers/silent', { url });
  await ann.request('GET', '/v1/mcp-servers/silent/tools');
  await admin.put('/v1/mcp-servers/silent', { url, enabled: false });
  await expect
    .poll(() =>
      tenon.sql(
        `select id from launches where ended_at is null union all select id from deliveries where status = 'pending'`,
      ),
    )
    .toEqual([]);
  return repeats;
}

async function chat(tenon: TestTenon, { admin }: TestTenant, slack: FakeSlack): Promise<void> {
  const channel = { slack: { ...slackTokens, api_url: `${slack.platform.url}/api` } };
  await admin.put('/v1/channels/chat', channel);
  await slack.overSocket(slack.event({ text: 'From Slack.' }));
  await expect.poll(() => tenon.sql('select from channel_turns where ended_at is not null')).toHaveLength(1);
  await admin.put('/v1/channels/chat', { ...channel, enabled: false });
}

/** The judge's answer is not one, which the ledger keeps too. */
async function judge({ admin }: TestTenant, ann: Api): Promise<void> {
  await admin.patch('/v1/settings', { models: { judge: 'main:big' }, judge: { mode: 'shadow' } });
  await ann.ask(await ann.session(), calling('write_file', { path: 'c.txt', content: 'judged' }));
  await expect.poll(async () => (await ann.get('/v1/decisions')).data).not.toEqual([]);
  await admin.patch('/v1/settings', { models: { judge: null }, judge: { mode: 'off' } });
}

async function fillPlatform(tenon: TestTenon, { code, model }: TestTenant): Promise<void> {
  const offer = { protocol: 'openai', base_url: model.url, api_key: providerKey, models: { large: {} } };
  await tenon.platform.put('/admin/v1/providers/shared', { ...offer, tenants: [code] });

  const { path } = await tenon.platform.post('/admin/v1/console-links', { tenant: code, platform: true });
  const { platform_pass } = await tenon.platform.post('/v1/sign-in/link', { code: path.split('/').at(-1) });
  await new Api(tenon.url, platform_pass).delete('/admin/v1/pass');

  // What an erased tenant has spent is kept, once its erasure has had a minute to settle.
  const gone = await tenon.tenant({ model: { pricing: { input: 3, output: 15 } } });
  await gone.api.ask(await gone.api.session(), 'Goodbye.');
  await tenon.platform.delete(`/admin/v1/tenants/${gone.code}`);
  await expect
    .poll(() => tenon.sql('select from erasures'), { timeout: 150_000, interval: 1000 })
    .toEqual([]);
}
