import { Api, gate, useSharedTenon } from '@tenon/testing';
import { expect, test } from 'vitest';
import { Receiver } from './receiver.ts';
import { until } from './until.ts';

const tenon = useSharedTenon();

const write = (name, content, fields) => ({
  name,
  tool: 'write_file',
  input: { path: `${name}.txt`, content },
  ...fields,
});
const read = (name, path, fields) => ({ name, tool: 'read_file', input: { path }, ...fields });
const reaches = (api, { id }, status) => until(api, `/v1/workflow-runs/${id}`, { status });
const statusesOf = ({ steps }) => Object.fromEntries(steps.map(({ name, status }) => [name, status]));
const start = (api, body, headers) => api.post('/v1/workflows/flow/runs', body, headers);

async function tenantWith(workflow, options) {
  const tenant = await tenon.tenant(options);
  await tenant.admin.put('/v1/workflows/flow', workflow);
  return tenant;
}

test('steps pass on outputs and files, follow their conditions, and wait for a person', async () => {
  const receiver = await Receiver.start();
  const { api, admin, model } = await tenantWith(
    {
      inputs: { host: {}, lines: { default: 5 } },
      steps: [
        write('note', 'down: {{ input.host }}'),
        { name: 'load', tool: 'read_file', input: { path: 'note.txt', limit: '{{ input.lines }}' } },
        { name: 'rate', prompt: 'Rate {{ steps.load.output }}' },
        write('ignore', 'x', { if: 'steps.rate.json.severity < 3' }),
        { name: 'ask', if: 'steps.rate.json.severity >= 3', approval: 'Restart {{ input.host }}?' },
        write('restart', 'x'),
      ],
      output: '{{ input.host }} had severity {{ steps.rate.json.severity }}',
    },
    { tenant: receiver.allowed, script: () => '```json\n{"severity": 4}\n```' },
  );
  const ann = api.as('ann');
  await expect(start(ann)).rejects.toThrow(/400.*input.host/);
  const run = await start(ann, { input: { host: 'db1' }, deliver: { url: receiver.url } });
  await reaches(ann, run, 'waiting');
  const [approval] = (await ann.get('/v1/approvals?status=pending')).data;
  expect(approval.input).toEqual({ question: 'Restart db1?' });

  await admin.put('/v1/workflows/flow', { steps: [write('other', 'x')] });
  await ann.post(`/v1/approvals/${approval.id}`, { decision: 'allow' });
  const ended = await reaches(ann, run, 'completed');
  expect(ended).toMatchObject({ revision: 1, output: 'db1 had severity 4' });
  expect(statusesOf(ended)).toEqual({
    note: 'completed',
    load: 'completed',
    rate: 'completed',
    ignore: 'skipped',
    ask: 'completed',
    restart: 'completed',
  });
  expect(model.requests.map(({ userTexts }) => userTexts.join())).toEqual([
    expect.stringMatching(/Rate <data>.*down: db1/s),
  ]);
  expect((await receiver.until('workflow.completed')).body.data).toMatchObject({
    workflow: 'flow',
    output: ended.output,
  });
});

test('steps that do not need each other run at once, and a join waits for them all', async () => {
  const held = gate();
  const steps = [
    { name: 'a', prompt: 'one' },
    { name: 'b', needs: [], prompt: 'two' },
    write('join', '{{ steps.a.output }}{{ steps.b.output }}', { needs: ['a', 'b'] }),
    read('show', 'join.txt'),
  ];
  const { api, model } = await tenantWith(
    { steps },
    { script: ({ index }) => ({ text: [held, `<${index}>`] }) },
  );
  const run = await start(api);
  await expect.poll(() => model.requests.length).toBe(2);
  held.open();
  expect((await reaches(api, run, 'completed')).output).toMatch(/<0><1>|<1><0>/);
});

test('a denied approval or a failed step ends the run, unless the step may fail', async () => {
  const steps = [
    read('optional', 'absent', { continue_on_error: true }),
    { name: 'ask', approval: 'Go on?' },
    write('never', 'x'),
  ];
  const { api } = await tenantWith({ steps });
  const run = await start(api, { approvals: 'deny' });
  const [{ id }] = (await until(api, '/v1/approvals?status=pending', { data: [{}] })).data;
  await api.post(`/v1/approvals/${id}`, { decision: 'deny', reason: 'Not today.' });
  const ended = await reaches(api, run, 'failed');
  expect(statusesOf(ended)).toEqual({ optional: 'failed', ask: 'failed' });
  expect(ended.error.message).toMatch(/^Step ask.*Not today/s);
});

test('a step has the permissions of its agent', async () => {
  const { api } = await tenantWith(
    { steps: [write('note', 'x')] },
    { agent: { permissions: { mode: 'allow', deny: ['write_file'] } } },
  );
  expect((await reaches(api, await start(api), 'failed')).error).toMatchObject({ code: 'tool_failed' });
});

test('a cancel, or the deadline, stops the step that is running', async () => {
  const steps = [{ name: 'think', prompt: 'Think.' }, write('never', 'x')];
  const { api, admin, model } = await tenantWith({ steps }, { script: () => ({ text: [gate()] }) });
  const run = await start(api);
  await expect.poll(() => model.requests.length).toBe(1);
  await api.post(`/v1/workflow-runs/${run.id}/cancel`);
  expect(statusesOf(await reaches(api, run, 'cancelled'))).toEqual({ think: 'cancelled' });
  await expect.poll(() => model.requests[0].hungUp.aborted).toBe(true);

  await admin.put('/v1/workflows/flow', { steps, deadline: '1s' });
  expect((await reaches(api, await start(api), 'failed')).error.code).toBe('deadline_exceeded');
});

test('it starts by API, schedule, hook or agent, and never calls a model for that', async () => {
  const { api, admin, model } = await tenantWith({
    steps: [write('note', '{{ input.payload.by }}'), read('show', 'note.txt')],
  });
  const input = (by) => ({ payload: { by } });
  const once = { 'idempotency-key': 'once' };
  expect((await start(api, { input: input('api') }, once)).id).toBe(
    (await start(api, { input: input('api') }, once)).id,
  );
  await expect(start(api, { input: input('other') }, once)).rejects.toThrow('409');
  await api.put('/v1/schedules/job', { every: '365d', workflow: 'flow', input: input('schedule') });
  await api.post('/v1/schedules/job/run');
  await new Api(tenon.url, '').post((await admin.put('/v1/hooks/in', { workflow: 'flow' })).path, {
    by: 'hook',
  });
  const session = await api.session();
  const { id } = JSON.parse(
    (await api.tool(session, 'workflow_start', { name: 'flow', input: input('agent') })).output,
  );

  await until(api, '/v1/workflow-runs?workflow=flow', {
    data: ['agent', 'hook', 'schedule', 'api'].map((by) => ({
      status: 'completed',
      output: expect.stringContaining(by),
    })),
  });
  expect(JSON.parse((await api.tool(session, 'workflow_status', { id })).output)).toMatchObject({
    status: 'completed',
  });
  expect((await api.get('/v1/schedules/job/occurrences')).data).toMatchObject([
    { status: 'completed', workflow_run_id: expect.any(String) },
  ]);
  expect(model.requests).toEqual([]);
});

test('a workflow that starts itself is stopped', async () => {
  const { api } = await tenantWith({
    steps: [{ name: 'again', tool: 'workflow_start', input: { name: 'flow' } }],
  });
  await start(api);
  const data = [{ status: 'failed' }, { status: 'completed' }, { status: 'completed' }];
  expect((await until(api, '/v1/workflow-runs', { data })).data[0].error.message).toMatch('3 deep');
});

test('a workflow with a mistake in it is refused when it is written', async () => {
  const { admin } = await tenon.tenant();
  for (const [steps, cause] of [
    [[write('a', 'x', { needs: ['b'] }), write('b', 'x')], 'steps.0.needs.*wait for each other'],
    [[write('a', 'x', { needs: ['c'] })], 'steps.0.needs.*no step'],
    [[write('a', 'x'), write('a', 'x')], 'steps.1.name'],
    [[write('a', '{{ steps.b.output }}'), write('b', 'x')], 'steps.0.input.content.*not a step'],
    [[write('a', '{{ inputs.x }}')], 'steps.0.input.content.*inputs'],
    [[write('a', '{{ input.x | shout }}')], 'steps.0.input.content.*shout'],
    [[write('a', 'x', { prompt: 'y' })], 'steps.0.*one of'],
    [[write('a', 'x', { agent: 'nobody' })], 'steps.0.agent'],
    [
      [{ name: 'a', tool: 'exec', input: { command: 'echo "{{ input.x }}"' } }],
      'steps.0.input.command.*quotes',
    ],
  ])
    await expect(admin.put('/v1/workflows/flow', { steps })).rejects.toThrow(
      new RegExp(`400.*"message":"${cause as string}`),
    );
});
