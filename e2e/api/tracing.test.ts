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
    'chat big',
    'execute_tool list_files',
    'tool-executor/runTool',
  ];
  await expect
    .poll(() => spans.filter((span) => span.traceId === traceId).map(({ name }) => name))
    .toEqual(expect.arrayContaining(expected));
  expect(JSON.stringify(spans)).not.toContain('private words');
  expect(attributesOf(spans.find(({ name }) => name === 'chat big'))).toMatchObject({
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'big',
    'gen_ai.usage.input_tokens': 20,
    'gen_ai.usage.output_tokens': 10,
  });
});

test('a router that is told to puts prompts and answers on its spans', async () => {
  const { api } = await tenon.tenant();
  await tenon.replica('model-router', { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' });
  // NATS picks a router at random.
  const captured = async () => {
    await api.ask(await api.session(), 'open words');
    return spans.map(attributesOf).find((attributes) => attributes['gen_ai.output.messages']);
  };
  await expect.poll(captured).toMatchObject({
    'gen_ai.input.messages': expect.stringContaining('open words'),
    'gen_ai.output.messages': expect.stringContaining('You said: '),
  });
});

function attributesOf(span) {
  return Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
}
