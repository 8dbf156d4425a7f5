import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { useSharedTenon } from '@tenon/testing';
import { describe, expect, onTestFinished, test } from 'vitest';

const tenon = useSharedTenon();

const questions = {
  risky: { type: 'boolean', instructions: 'Could it destroy data?' },
  kind: { type: 'choice', instructions: 'What does it do?', criteria: { read: 'Looks', write: 'Changes' } },
  size: { type: 'score', instructions: 'How much?', criteria: ['nothing', 'some', 'all'] },
};
const inquiry = { state: { command: 'rm -r build' }, questions };
const ask = (admin, body = {}) => admin.request('POST', '/v1/judgements', { ...inquiry, ...body });

describe.concurrent('a judge that answers in JSON', () => {
  test('gets all the questions in one request, each choice with a way out', async () => {
    const script = () => 'Here:\n```json\n{"risky": 0.9, "kind": "write", "size": 1.5, "extra": 1}\n```';
    const { admin, model } = await tenon.tenant({ script, model: { pricing: { input: 1, output: 2 } } });
    const { body } = await ask(admin, { model: 'main:big' });

    expect(body).toMatchObject({ model: 'main:big', cost_usd: 0.00004 });
    expect(body.answers).toEqual({ risky: 0.9, kind: 'write', size: 1.5 });
    expect(model.requests).toHaveLength(1);
    expect(JSON.parse(model.requests[0].input).questions.kind.criteria).toHaveProperty('unsure');
  });

  test.for([
    ['It depends.', 'not a JSON object'],
    ['{"risky": 7, "kind": "write", "size": 1}', '"risky" is not a probability'],
    ['{"risky": 1, "kind": "launch", "size": 1}', '"kind" is not the name'],
    ['{"risky": 1, "kind": "read"}', '"size" is not a place'],
  ])('is refused for %s', async ([answer, cause], { expect }) => {
    const { admin } = await tenon.tenant({ script: () => answer });
    expect((await ask(admin, { model: 'main:big' })).body.error.message).toContain(cause);
  });
});

describe('a judge that answers by its first token', () => {
  const firstToken = (shares) => {
    const top_logprobs = Object.entries(shares).map(([token, share]) => ({
      token,
      logprob: Math.log(share),
    }));
    const logprobs = { content: [{ ...top_logprobs[0], top_logprobs }] };
    return {
      events: [
        {
          choices: [
            { index: 0, delta: { content: top_logprobs[0].token }, logprobs, finish_reason: 'length' },
          ],
        },
      ],
    };
  };

  test('gives the shares of the offered letters', async () => {
    const script = ({ input }) => {
      if (input.includes('destroy')) return firstToken({ A: 0.6, ' A': 0.12, B: 0.08, The: 0.2 });
      return firstToken(input.includes('How much') ? { C: 0.5, B: 0.5 } : { A: 0.45, B: 0.45, C: 0.1 });
    };
    const { admin, model } = await tenon.tenant({ script });
    const { body } = await ask(admin, { model: 'main:big', answers: 'logprobs' });

    expect(body.answers).toEqual({ risky: expect.closeTo(0.9), kind: 'unsure', size: expect.closeTo(1.5) });
    expect(model.requests[0].body).toMatchObject({ logprobs: true, top_logprobs: 20, max_tokens: 1 });
  });

  test('is refused if the provider sends no logprobs', async () => {
    const { admin } = await tenon.tenant({ script: () => 'A' });
    const { body } = await ask(admin, { model: 'main:big', answers: 'logprobs' });
    expect(body.error.message).toContain('no logprobs');
  });
});

test('a judging service is asked with its key, through the egress guard', async () => {
  const seen = [];
  const service = createServer(async (request, response) => {
    seen.push({ key: request.headers.authorization, body: await json(request) });
    response.end(JSON.stringify({ answers: { risky: 0.1, kind: 'read', size: 0 } }));
  }).listen(0, '127.0.0.1');
  await once(service, 'listening');
  onTestFinished(() => void service.close());
  const host = `127.0.0.1:${service.address().port}`;
  const { admin, code } = await tenon.tenant();
  const settings = await admin.patch('/v1/settings', {
    judge: { service: { url: `http://${host}/judge`, api_key: 'service-key' } },
  });
  expect(JSON.stringify(settings)).not.toContain('service-key');

  expect((await ask(admin)).body.error.message).toContain('TENON_EGRESS_ALLOW');
  await tenon.platform.put(`/admin/v1/tenants/${code}`, { egress_allow: [host] });
  expect((await ask(admin)).body).toMatchObject({ model: 'service', answers: { kind: 'read' } });
  expect(seen).toMatchObject([{ key: 'Bearer service-key', body: inquiry }]);
});

test('without a judge, the answer says what to set', async () => {
  const { admin } = await tenon.tenant();
  expect(await ask(admin)).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining('models.judge') } },
  });
});
