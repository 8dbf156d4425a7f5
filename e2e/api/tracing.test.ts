import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { gate, steps, useTenon } from '@tenon/testing';
import { afterAll, expect, test } from 'vitest';

const spans = [];
const collector = createServer(async (request, response) => {
  const { resourceSpans } = await json(request);
  spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans).flatMap((scope) => scope.spans));
  response.end('{}');
}).listen(0, '127.0.0.1');
await once(collector, 'listening');
afterAll(() => collector.close());

const tenon = useTenon({
  variables: {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_METRICS_EXPORTER: 'none',
    OTEL_LOGS_EXPORTER: 'none',
    OTEL_BSP_SCHEDULE_DELAY: '100',
  },
});

test('the caller’s trace continues through HTTP, NATS and BullMQ, also for a run that had to wait', async () => {
  const held = gate();
  const { api } = await tenon.tenant({
    script: steps({ text: ['Looking.', held], calls: [{ name: 'list_files' }] }, 'done'),
  });
  const path = `/v1/sessions/${await api.session()}/runs`;
  const traceId = 'ab'.repeat(16);
  await api.post(path, { input: 'first' });
  await api.post(path, { input: 'private words' }, { traceparent: `00-${traceId}-${'cd'.repeat(8)}-01` });
  held.open();

  const expected = [
    'POST /v1/sessions/{id}/runs',
    'session/acceptRun',
    'process claim-runs',
    'run',
    'model-router/callModel',
    'tool-executor/runTool',
  ];
  await expect
    .poll(() => spans.filter((span) => span.traceId === traceId).map(({ name }) => name))
    .toEqual(expect.arrayContaining(expected));
  expect(JSON.stringify(spans)).not.toContain('private words');
});
