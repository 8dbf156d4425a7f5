import { join } from 'node:path';
import { packageRoot } from '@tenon/runtime';
import { Api, providerKey, steps, useTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { Shell } from './shell.ts';

const tenon = useTenon();

const everything = (url) => `
kind: schedule
name: nightly
spec:
  cron: 0 3 * * *
  workflow: tidy
  deliver: {url: "${url}", headers: {Authorization: Bearer webhook-token}}
---
kind: agent
name: ops
spec:
  model: quick
  instructions: !file ops.md
  sandbox: {env: {NODE_ENV: production, API_TOKEN: sandbox-token}}
---
kind: provider
name: spare
spec: {protocol: openai, base_url: "${url}", api_key: !env SPARE_KEY, models: {quick: {}}}
---
- {kind: secret, name: token, spec: {value: stored-token}}
- {kind: user, name: ann, spec: {groups: [ops]}}
- {kind: settings, spec: {models: {fast: quick}}}
- {kind: mcp-server, name: docs, spec: {url: "${url}", enabled: false, headers: {Authorization: Bearer mcp-token}}}
- {kind: skill, name: pdf, spec: {folder: pdf}}
- {kind: prompt, name: SOUL.md, scope: team, spec: {content: Be brief.}}
- {kind: workflow, name: tidy, spec: {agent: ops, steps: [{name: one, prompt: Tidy.}]}}
- {kind: hook, name: push, spec: {agent: ops, prompt: Look.}}
`;

async function stage(options) {
  const tenant = await tenon.tenant(options);
  const shell = new Shell(tenant.admin, { SPARE_KEY: providerKey });
  shell.write('all.yaml', everything(tenant.model.url));
  shell.write('ops.md', 'One.\nTwo.\n');
  shell.write('pdf/SKILL.md', '---\nname: pdf\ndescription: Fills in forms.\n---\nRead forms.md.\n');
  shell.write('pdf/forms.md', 'A');
  return { ...tenant, shell, [Symbol.dispose]: () => shell[Symbol.dispose]() };
}

const changed = (results) =>
  results.filter(({ action }) => action !== 'unchanged').map((r) => `${r.kind} ${r.action}`);
const writes = async (admin) => (await admin.get('/v1/audit?limit=500')).data.length;

describe.concurrent('tenon apply', { timeout: 240_000 }, () => {
  test('creates every kind in any order, and a second time changes nothing', async () => {
    using staged = await stage();
    const { shell, admin } = staged;
    const before = await shell.run('diff -f all.yaml');
    expect(before).toMatchObject({ code: 1, stdout: expect.stringContaining('+ model: spare:quick') });
    expect(before.stdout).not.toMatch(/-token|sk-scripted/);

    expect(changed(await shell.json('apply -f all.yaml'))).toHaveLength(11);
    expect(await admin.get('/v1/agents/ops')).toMatchObject({
      model: 'spare:quick',
      instructions: 'One.\nTwo.\n',
    });
    expect((await admin.ask(await admin.session({ agent: 'ops' }), 'hi')).status).toBe('completed');

    const written = await writes(admin);
    expect(changed(await shell.json('apply -f .'))).toEqual([]);
    expect(await writes(admin)).toBe(written);
    expect(await shell.run('diff -f all.yaml')).toMatchObject({ code: 0, stdout: '' });
    expect(await shell.text('apply -f -', await shell.text('get all -o yaml'))).not.toMatch(
      /created|updated/,
    );

    shell.write('ops.md', 'One.\nThree.\n');
    shell.write('pdf/forms.md', 'B');
    shell.variables.SPARE_KEY = 'sk-another';
    expect((await shell.run('diff -f all.yaml')).stdout).toMatch(
      /# agent\/ops\n.*\n- +Two\.\n\+ +Three\.\n/s,
    );
    expect(changed(await shell.json('apply -f all.yaml')).toSorted()).toEqual([
      'agent updated',
      'provider updated',
      'skill updated',
    ]);

    await shell.text('delete -f all.yaml --yes');
    expect((await shell.json('get agents')).map(({ name }) => name)).toEqual(['default']);
  });

  test('names the file, line and field of what refers to nothing, before any write', async () => {
    const { admin } = await tenon.tenant();
    using shell = new Shell(admin);
    shell.write('good.yaml', 'kind: agent\nname: good\n');
    shell.write(
      'bad.yaml',
      [
        'kind: agent',
        'name: bad',
        'spec:',
        '  model: huge',
        '---',
        'kind: hook',
        'name: h',
        'spec:',
        '  prompt: Look.',
        '  agent: gone',
        '---',
        'kind: schedule',
        'name: s',
        'spec:',
        '  input: Go.',
        '  cron: 61 * * * *',
      ].join('\n'),
    );
    const written = await writes(admin);
    const { code, stderr } = await shell.run('apply -f good.yaml -f bad.yaml');
    expect(code).toBe(2);
    expect(stderr).toContain(
      'bad.yaml:4: spec.model: There is no model "huge". The known ones are main:big.',
    );
    expect(stderr).toContain('bad.yaml:10: spec.agent: There is no agent "gone".');
    expect(stderr).toContain('bad.yaml:16: spec.cron: ');
    expect(await writes(admin)).toBe(written);
  });

  test('takes back what it wrote when only the server sees the mistake, and leaves secrets as they were', async () => {
    const { admin, model } = await tenon.tenant();
    using shell = new Shell(admin);
    shell.write(
      'all.yaml',
      `- {kind: secret, name: providers.main.api_key, spec: {value: sk-wrong}}
- {kind: secret, name: fresh, spec: {value: fresh}}
- {kind: settings, spec: {timezone: Asia/Tokyo, user_limits: {requests_per_minute: 5}}}
- {kind: agent, name: default, spec: {instructions: Changed.}}
- {kind: agent, name: added}
- kind: hook
  name: broken
  spec:
    prompt: "{% if %}"`,
    );
    const before = await shell.text('get all -o yaml');
    const { code, stderr } = await shell.run('apply -f all.yaml');
    expect(code).toBe(2);
    expect(stderr).toMatch(/all\.yaml:9: spec\.prompt: .*taken back\.\n$/s);
    expect(await shell.text('get all -o yaml')).toBe(before);
    expect((await admin.request('GET', '/v1/secrets/fresh')).status).toBe(404);
    expect((await admin.ask(await admin.session(), 'hi')).status).toBe('completed');
    expect(model.requests).toHaveLength(1);
  });

  test('prunes only the declared kinds, and never a user or the default agent', async () => {
    const { admin } = await tenon.tenant();
    await admin.put('/v1/agents/old', {});
    await admin.put('/v1/users/bob', {});
    using shell = new Shell(admin);
    shell.write('all.yaml', '[{kind: agent, name: new}, {kind: user, name: ann}]');
    const expected = ['user created', 'agent created', 'agent deleted'];
    expect(changed(await shell.json('apply -f all.yaml --prune --dry-run'))).toEqual(expected);
    expect(changed(await shell.json('apply -f all.yaml --prune'))).toEqual(expected);
    expect((await admin.get('/v1/agents')).data.map(({ name }) => name)).toEqual(['default', 'new']);
    expect((await admin.get('/v1/users')).data).toHaveLength(2);
  });

  test('the on-call example reads at once, asks before a change, and refuses to delete', async ({
    expect,
  }) => {
    // With --help, a kubectl that happens to be installed calls no server.
    const kubectl = (words) => ({ calls: [{ name: 'exec', input: { command: `kubectl ${words} --help` } }] });
    const skill = { calls: [{ name: 'use_skill', input: { name: 'crash-loop' } }] };
    const script = steps(
      skill,
      kubectl('get pods'),
      kubectl('delete pod web'),
      kubectl('rollout undo'),
      'Rolled back.',
    );
    const { admin, model } = await tenon.tenant({ script });
    using shell = new Shell(admin);
    const apply = ['apply', '-f', join(packageRoot, 'docs/examples/sre-on-call')];
    expect(await shell.run(apply)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('tenon secret set kubeconfig'),
    });
    await shell.text('secret set kubeconfig', 'apiVersion: v1\nkind: Config\n');
    await shell.text('secret set alertmanager', 'alert-token\n');

    const labels = { alertname: 'KubePodCrashLooping' };
    const alerts = [{ status: 'firing', labels, fingerprint: 'f', startsAt: '2027-01-01T00:00:00Z' }];
    const { path } = await admin.get('/v1/hooks/alerts');
    await new Api(tenon.url, 'alert-token').post(path, {
      status: 'firing',
      groupKey: 'g',
      commonLabels: labels,
      alerts,
    });
    const pending = async () => (await admin.get('/v1/approvals?status=pending')).data;
    await expect.poll(pending).toHaveLength(1);
    const [{ id, run_id, session_id }] = await pending();
    expect(await shell.text('approval list')).toContain('kubectl rollout undo');
    await shell.text(`approval allow ${id}`);
    expect((await admin.settled(run_id)).output).toBe('Rolled back.');
    expect(model.requests[0].system).toContain('You are on call');
    const results = (await admin.events(session_id, 'tool.completed')).map(({ data }) => data);
    expect(results[0].output).toContain('OOMKilled');
    expect(results.map(({ status }) => status === 'denied')).toEqual([false, false, true, false]);
  });
});

test('the platform admin applies whole tenants, and pruning suspends one without erasing it', async () => {
  const { url } = tenon.provider.serve(() => 'Hello.');
  using shell = new Shell(tenon.platform);
  const tenant = (code) =>
    `- {kind: tenant, name: ${code}}\n- {kind: agent, name: ops, tenant: ${code}, spec: {model: big}}`;
  shell.write(
    'offer.yaml',
    `{kind: offered-provider, name: house, spec: {protocol: openai, base_url: "${url}", api_key: ${providerKey}, tenants: [acme, globex], models: {big: {}}}}`,
  );
  shell.write('acme.yaml', tenant('acme'));
  shell.write('globex.yaml', tenant('globex'));
  expect(changed(await shell.json('apply -f .'))).toHaveLength(5);
  expect(changed(await shell.json('apply -f .'))).toEqual([]);
  const globex = new Api(tenon.url, await shell.text('key create --tenant globex --role admin'));
  expect((await globex.get('/v1/keys')).data).toHaveLength(1);
  const session = await globex.session({ agent: 'ops' });

  expect(await shell.text('apply -f acme.yaml --prune')).toContain('tenant/globex suspended');
  expect((await globex.request('GET', '/v1/me')).status).toBe(403);
  expect(changed(await shell.json('apply -f globex.yaml'))).toEqual(['tenant updated']);
  expect((await globex.ask(session, 'hi')).output).toBe('Hello.');

  shell.write(
    'initech.yaml',
    '- {kind: tenant, name: initech}\n- {kind: hook, name: h, tenant: initech, spec: {prompt: "{% if %}"}}',
  );
  expect(await shell.run('apply -f initech.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/initech\.yaml:2: spec\.prompt.*taken back\.\n$/s),
  });
  expect((await tenon.platform.request('GET', '/admin/v1/tenants/initech')).status).toBe(404);
  using stranger = new Shell(globex);
  expect((await stranger.run('get agents --tenant acme')).code).toBe(3);
}, 240_000);
