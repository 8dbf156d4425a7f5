import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { packageRoot, pause } from '@tenon/runtime';
import { Api, gate, steps, testPort, useTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { promtoolProgram } from './promtool.ts';

const opsPort = await testPort();
const tenon = useTenon({ variables: { TENON_OPS_PORT: String(opsPort) } });

const chartFile = (name) => readFileSync(join(packageRoot, 'charts/tenon/files', name), 'utf8');
const rules = parse(chartFile('alerts.yaml')).groups.flatMap((group) => group.rules);
const queries = JSON.parse(chartFile('dashboard.json')).panels.flatMap(({ targets }) => targets);

const probe = (port, path) => fetch(`http://127.0.0.1:${port}${path}`);
const scrape = async (port = opsPort) => (await probe(port, '/metrics')).text();

/** The sum of the series that start so. */
async function sample(start, port = opsPort) {
  const lines = (await scrape(port)).split('\n').filter((line) => line.startsWith(start));
  return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

function promtool(args, input) {
  const { status, stdout, stderr } = spawnSync(promtoolProgram(), args, { input, encoding: 'utf8' });
  return { status, printed: stdout + stderr };
}

describe('metrics', () => {
  test('count runs, tools, tokens and cost, and hold nothing that a tenant chose', async () => {
    const { api, admin, id, code } = await tenon.tenant({
      script: steps({ calls: [{ name: 'list_files' }, { name: 'made_up_tool' }] }, 'done'),
      model: { pricing: { input: 1000, output: 2000 } },
    });
    const session = await api.session();
    const { usage } = await api.ask(session, 'go');

    expect(await sample('tenon_runs_ended_total{status="completed"')).toBe(1);
    expect(await sample('tenon_tool_calls_total{tool="list_files",status="ok"')).toBe(1);
    expect(await sample('tenon_tool_calls_total{tool="other",status="error"')).toBe(1);
    expect(await sample('tenon_model_first_token_seconds_count')).toBe(2);
    expect(await sample('tenon_model_tokens_total')).toBe(usage.input_tokens + usage.output_tokens);
    expect(await sample('tenon_model_cost_usd_total')).toBeCloseTo(usage.cost_usd);

    await admin.put('/v1/schedules/soon', { every: '365d', input: 'tick' });
    await tenon.sql(`update schedules set next_at = date_trunc('second', now()) where tenant_id = $1`, [id]);
    await expect.poll(() => sample('tenon_schedule_lateness_seconds_count')).toBe(1);
    expect(await scrape()).not.toMatch(new RegExp([id, code, session, 'made_up_tool', 'big'].join('|')));
  });

  test('tell a run that a tenant’s limit holds back from one that lacks a worker', async () => {
    const held = gate();
    const { api } = await tenon.tenant({
      script: () => ({ text: ['wait', held] }),
      tenant: { limits: { concurrent_runs: 1 } },
    });
    for (const input of ['first', 'second'])
      await api.post(`/v1/sessions/${await api.session()}/runs`, { input });

    await expect
      .poll(() => sample('tenon_run_queue_age_seconds{waits_for="tenant_limit"'))
      .toBeGreaterThan(0);
    expect(await sample('tenon_run_queue_age_seconds{waits_for="worker"')).toBe(0);
    expect(await sample('tenon_runs_active')).toBeGreaterThan(0);
    held.open();
  });

  test('include every one that the dashboard or an alert names', async () => {
    const named = new Set([...rules, ...queries].flatMap(({ expr }) => expr.match(/tenon_\w+/g)));
    const exported = (await scrape()).match(/^tenon_\w+/gm);
    expect(named.size).toBeGreaterThan(10);
    expect([...named.difference(new Set(exported))]).toEqual([]);
  });

  test('pass promtool, as do the alerts and the dashboard’s queries', async () => {
    const records = queries.map(({ expr }, index) => ({
      record: `panel_${index}`,
      expr: expr.replaceAll('$__rate_interval', '5m'),
    }));
    for (const file of [
      chartFile('alerts.yaml'),
      stringify({ groups: [{ name: 'panels', rules: records }] }),
    ]) {
      const path = join(tenon.home, 'rules.yaml');
      writeFileSync(path, file);
      expect(promtool(['check', 'rules', path])).toMatchObject({ status: 0 });
    }
    expect(promtool(['check', 'metrics'], await scrape())).toEqual({ status: 0, printed: '' });
  });

  test('have each alert explained in the manual', () => {
    const manual = readFileSync(join(packageRoot, 'docs/operations.md'), 'utf8');
    expect(rules.map(({ alert }) => alert).filter((alert) => !manual.includes(alert))).toEqual([]);
  });
});

describe('on SIGTERM', () => {
  async function replica(service, variables = {}) {
    const port = await testPort();
    const settings = { TENON_OPS_PORT: String(port), TENON_DRAIN_SECONDS: '60', ...variables };
    const launched = await tenon.replica(service, settings);
    expect((await probe(port, '/readyz')).status).toBe(200);
    const terminate = async () => {
      launched.process.kill('SIGTERM');
      await expect.poll(async () => (await probe(port, '/readyz')).status).toBe(503);
      expect((await probe(port, '/healthz')).status).toBe(200);
    };
    return { port, terminate, exited: launched.exited };
  }

  test('a gateway takes no connection, finishes a routed call, and tells its streams to reconnect', async () => {
    const held = gate();
    const { api, model } = await tenon.tenant({ script: () => ({ text: ['Half, ', held, 'and whole.'] }) });
    const url = `http://127.0.0.1:${await testPort()}`;
    const gateway = await replica('gateway', { TENON_PORT: new URL(url).port });
    const client = new Api(url, api.key);
    const events = await client.stream(`/v1/sessions/${await client.session()}/events`);
    const socket = await client.socket();
    const call = client.post('/v1/chat/completions', {
      model: 'main:big',
      messages: [{ role: 'user', content: 'go' }],
    });
    await expect.poll(() => model.requests.length).toBe(1);

    await gateway.terminate();
    await expect(once(connect(Number(new URL(url).port), '127.0.0.1'), 'connect')).rejects.toThrow(
      'ECONNREFUSED',
    );
    held.open();

    expect((await call).choices[0].message.content).toBe('Half, and whole.');
    for (const stream of [events, socket])
      expect((await stream.until('error')).error).toMatchObject({
        code: 'unavailable',
        message: expect.stringContaining('Reconnect'),
      });
    expect(await gateway.exited).toBe(0);
  });

  test('a router finishes the model calls that it has begun, so that none is paid twice', async () => {
    const held = gate();
    const { api, model } = await tenon.tenant({ script: () => ({ text: ['Half, ', held, 'and whole.'] }) });
    const router = await replica('model-router');
    // NATS picks a replica at random, so this many calls all but surely reach the new one.
    const runs = Array.from({ length: 24 }, async () => api.ask(await api.session(), 'go'));
    await expect.poll(() => model.requests.length).toBe(24);
    await expect.poll(() => sample('tenon_model_first_token_seconds_count', router.port)).toBeGreaterThan(0);

    await router.terminate();
    // Longer than a call would be given without a drain.
    await pause(1500);
    held.open();

    expect(new Set((await Promise.all(runs)).map(({ output }) => output))).toEqual(
      new Set(['Half, and whole.']),
    );
    expect(model.requests).toHaveLength(24);
    expect(await router.exited).toBe(0);
  });
});
