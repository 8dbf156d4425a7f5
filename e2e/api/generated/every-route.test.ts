import { crc32 } from 'node:zlib';
import { allRoutes, ClientFrame } from '@tenon/contracts';
import { Api, providerKey, useTenon } from '@tenon/testing';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { spoiled } from './awkward.ts';
import { sensibleValues } from './examples.ts';
import { fromSchema } from './from-schema.ts';
import { requestsTo } from './requests.ts';

// TEST_REQUESTS=500 TEST_SEED=7 npm test -- every-route
const requestsPerRoute = Number(process.env.TEST_REQUESTS ?? 6);
const seed = Number(process.env.TEST_SEED ?? 1);

const tenon = useTenon({
  variables: {
    TENON_SIGN_INS_PER_MINUTE: '1000000',
    NODE_OPTIONS: `--import=${new URL('programs/loopback-only.js', import.meta.url).href}`,
  },
});
const fixtures = Object.values(import.meta.glob('../../isolation/owned/*.ts', { eager: true }));

/** The more that a route takes, the more requests it gets. */
const countFor = ({ body, accepts, query, params }) =>
  Math.ceil(requestsPerRoute * (body || accepts ? 2 : query ? 1 : params ? 0.3 : 0.01));

async function makeWorld() {
  const [tenant, other] = [
    await tenon.tenant({ model: { vision: true, pricing: { input: 1, output: 2 } } }),
    await tenon.tenant(),
  ];
  const { admin, model } = tenant;
  await admin.put('/v1/users/ann', { groups: ['ops'] });
  const provider = { protocol: 'openai', base_url: model.url, api_key: providerKey };
  await admin.put('/v1/providers/vectors', { ...provider, models: { small: { kind: 'embedding' } } });
  await admin.patch('/v1/settings', { models: { default: 'main:big' } });
  await tenon.platform.put('/admin/v1/providers/offered', { ...provider, tenants: [] });
  const user = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'admin', user: 'ann' })).key);
  const made = await Promise.all(fixtures.map(({ owned }) => owned({ tenon, tenant, user })));
  const owned = Object.assign({}, ...made, {
    // The platform's routes get a tenant of their own, since they may suspend or erase it.
    '/admin/v1/tenants': { id: other.code },
    '/admin/v1/providers': { id: 'offered' },
    '/in': { id: (await admin.put('/v1/hooks/open', { prompt: '{{ payload }}' })).path.split('/').at(-1) },
  });
  const values = {
    tenant: [other.code],
    session_id: [owned['/v1/sessions'].id],
    run_id: [owned['/v1/runs'].id],
    file_id: [owned['/v1/files'].id],
  };
  return { tenant, user, owned, values, listener: model.url };
}

/** Gives up on an answer that rightly goes on, such as the stream of a run that waits for an approval. */
async function send(api, route, { path, body, headers }) {
  const signal = AbortSignal.timeout(5000);
  try {
    const response = await api.send(route.method, path, body, headers, signal);
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    return { status: response.status, isJson, text: await response.text() };
  } catch (error) {
    // Node refuses a request line of 16 KiB, and may hang up before it has all been sent.
    if (signal.aborted || path.length > 16_000) return undefined;
    throw error;
  }
}

function faultOf(route, { status, isJson, text }) {
  // These two say that an outside party failed, which the listener does as an issuer or an MCP server.
  if (status >= 500 && status !== 502 && status !== 503) return `answered ${status}`;
  if (status >= 300 || !isJson || !route.response) return undefined;
  const issue = route.response.safeParse(JSON.parse(text)).error?.issues[0];
  return issue && `answered against its contract at ${issue.path.join('.')}: ${issue.message}`;
}

test(
  'no generated request gets a 500, or an answer that breaks its contract, or makes a service log an error',
  async () => {
    const world = await makeWorld();
    const routes = [];
    for (const route of allRoutes) {
      // By its name, so that a new route changes no other's requests.
      const options = { seed: crc32(route.name, seed), numRuns: countFor(route) };
      routes.push({ route, requests: await fc.sample(fc.noBias(requestsTo(route, world)), options) });
    }
    // The routes take turns, so that each meets what the others have stored. Deletes go last, children first.
    const order = ({ route, turn }) => (route.method === 'DELETE' ? 1e9 - route.path.length : turn);
    const calls = routes
      .flatMap(({ route, requests }) =>
        requests.map((request, index) => ({ route, request, turn: index / requests.length })),
      )
      .toSorted((a, b) => order(a) - order(b));

    const faults = new Map();
    const succeeded = new Set();
    for (const { route, request } of calls) {
      const logged = tenon.launcher.stderr.length;
      const answer = await send(route.roles[0] === 'platform' ? tenon.platform : world.user, route, request);
      const error = /"level":"error".*?"(?:message|msg)":("(?:\\.|[^"])*")/.exec(
        tenon.launcher.stderr.slice(logged),
      );
      const fault = error ? `logged ${error[1]}` : answer && faultOf(route, answer);
      if (fault)
        faults.set(
          `${route.name} ${fault}`,
          JSON.stringify(request).replaceAll(/([^\s"]{80})[^\s"]+/g, '$1…'),
        );
      if (answer?.status < 300) succeeded.add(route);
      // A generated limit would turn all later requests away.
      if (route.name === 'patchSettings')
        await world.tenant.admin.patch('/v1/settings', { user_limits: null });
    }
    expect(Object.fromEntries(faults)).toEqual({});
    // Requests that are all refused at the door would show nothing.
    expect(succeeded.size).toBeGreaterThan(allRoutes.length * 0.6);
  },
  requestsPerRoute * 30_000,
);

test(
  'no generated WebSocket frame meets an unexpected error, or goes unanswered',
  async () => {
    const { api } = await tenon.tenant();
    const session = await api.session();
    const values = {
      ...sensibleValues,
      session_id: [session],
      run_id: [(await api.ask(session, 'hello')).id],
    };
    const valid = fromSchema(ClientFrame, (field) => values[field]);
    const frames = await fc.sample(fc.noBias(fc.oneof(valid, valid.chain(spoiled))), {
      seed,
      numRuns: requestsPerRoute * 10,
    });
    const socket = await api.socket();
    const answers = () => socket.events.filter(({ type }) => type === 'result' || type === 'error');
    for (const [index, frame] of frames.entries()) {
      socket.send(frame);
      // The first answer is to the sign-in.
      await expect
        .poll(() => answers().length, { interval: 2, message: JSON.stringify(frame).slice(0, 500) })
        .toBe(index + 2);
    }
    socket.close();
    expect(answers().filter(({ error }) => error?.code === 'internal')).toEqual([]);
  },
  requestsPerRoute * 15_000,
);
