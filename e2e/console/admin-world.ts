import { steps, type TestTenant, type TestTenon } from '@tenon/testing';
import { vi } from 'vitest';

/** If a page took this as HTML, the browser would report a dialog or a refused script. */
export const markup = '<img src="x" onerror="alert(1)"><script>alert(2)</script>';

const facts = [
  ['full disk', 'causes', 'checkout outage'],
  ['log rotation', 'causes', 'full disk'],
  ['Mira', 'fixed', 'log rotation'],
  ['Mira', 'wrote', markup],
].map(([subject, relation, object], index) => ({
  subject: { name: subject, type: index < 2 ? 'fault' : 'person' },
  relation,
  object: { name: object, type: 'fault' },
  statement: `${subject} ${relation} ${object}`,
  turn: 1,
}));

const working = steps(
  { calls: [{ name: 'write_file', input: { path: 'notes.md', content: markup } }] },
  { calls: [{ name: 'read_file', input: { path: 'notes.md' } }] },
  `I wrote it down: ${markup}`,
);

/** A tenant with something on each admin page, and markup wherever a user or a model can put some. */
export async function busyTenant(tenon: TestTenon): Promise<TestTenant & { run: string }> {
  const pricing = { input: 300, output: 1500 };
  const tenant = await tenon.tenant({
    tenant: { name: markup, labels: { team: 'ops' }, limits: { budget: { usd: 400, period: 'month' } } },
    provider: { models: { big: { pricing, context: '200k' }, quick: { pricing } } },
    agent: { description: markup, limits: { max_output_tokens: 1000 } },
    script: (asked) => {
      if (asked.system.startsWith('You judge')) return '{"kind": "large"}';
      if (asked.body.model === 'quick')
        return JSON.stringify({ facts: asked.input.includes('outage') ? facts : [] });
      return asked.input.includes('Write') ? working(asked) : 'All is well.';
    },
  });
  const { admin, model, code } = tenant;
  const ann = admin.as('ann');
  const described = { description: markup };
  await admin.patch('/v1/settings', {
    models: { default: 'main:big', fast: 'main:quick', judge: 'main:quick' },
    judge: { mode: 'off' },
    memory: { graph: { enabled: true, idle_seconds: 0 } },
  });
  await Promise.all([
    admin.put('/v1/agents/guarded', {
      permissions: { require_admin: true },
      judge: { points: { 'input.preflight': 'shadow' } },
      limits: { max_output_tokens: 1000 },
    }),
    admin.put('/v1/users/ann', { groups: ['ops'], identities: [`chat:${markup}`] }),
    admin.put('/v1/secrets/github', { value: 'not a real token' }),
    admin.put('/v1/mcp-servers/tracker', { ...described, command: 'true', enabled: false }),
    admin.put('/v1/skills/triage', {
      content: `---\nname: triage\ndescription: '${markup}'\n---\nLook first.`,
    }),
    admin.put('/v1/prompts/AGENTS.md', { content: markup }),
    admin.put('/v1/schedules/morning', { ...described, cron: '0 9 1 1 *', input: 'Check.' }),
    admin.put('/v1/channels/office', {
      ...described,
      enabled: false,
      slack: { bot_token: 'unused', signing_secret: 'unused', api_url: model.url },
    }),
    admin.put('/v1/projects/default', { ...described, checks: { unit: { command: 'true' } } }),
    admin.session({ workspace: 'app' }).then((session) => admin.tool(session, 'list_files', {})),
    admin.put('/v1/hooks/alerts', { ...described, prompt: 'Look into this.' }),
    admin.put('/v1/subscriptions/failures', { url: model.url, events: ['workflow.*'] }),
    admin.put('/v1/tools/refund', { description: 'Refund an order.', url: model.url }),
    admin.put('/v1/workflows/report', { ...described, steps: [{ name: 'ask', prompt: 'Check.' }] }),
    admin.post('/v1/keys', { role: 'auditor', name: markup }),
    admin.post('/v1/lessons', { text: markup }),
    admin.post('/v1/memories', {
      items: [{ content: markup }, { content: 'Deploys are frozen on Fridays.' }],
    }),
    admin.post(`/v1/files?name=${encodeURIComponent('<b onclick=alert(3)>report.txt')}`, 'All is well.'),
    tenon.platform.put(`/admin/v1/providers/house-${code}`, {
      protocol: 'openai',
      base_url: model.url,
      tenants: [code],
    }),
  ]);
  await Promise.all([
    admin.post('/v1/schedules/morning/run'),
    admin.post('/v1/workflows/report/runs'),
    admin.post('/v1/tasks', {
      task: 'Write it down.',
      acceptance: [markup],
      request_id: 'one',
      source: { workspace: 'app' },
    }),
    admin.get('/v1/hooks/alerts').then(({ path }) => admin.post(path, { alert: markup })),
    admin.session().then((session) => admin.ask(session, 'Why was there an outage?')),
    ann.session({ agent: 'guarded' }).then((session) => ann.ask(session, 'Write it down.')),
  ]);
  for (const list of ['/v1/memories?kind=fact', '/v1/deliveries'])
    await vi.waitUntil(async () => (await admin.get(list)).data.length > 0, { timeout: 60_000 });
  const { id: run } = await ann.ask(await ann.session(), 'Write it down.');
  return { ...tenant, run };
}
