import { globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { request as forward } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pause } from '@tenon/runtime';
import { Launched, useSharedTenon } from '@tenon/testing';
import { expect, onTestFinished, test } from 'vitest';
import { RemoteServer } from './remote-server.ts';
import { listen, officialPackage, onLoopbackOnly, pixel, programs, tenantWith, warm } from './world.ts';

const tenon = useSharedTenon();

// docs/mcp.md gives these too.
const asksClient = 'A stateless server cannot put a request to its client.';
const pushes = 'A stateless server has no stream for notices, and does not declare the capability.';
const actsAsItself = 'An extension for a client that acts as itself. Tenon acts for a user.';
const notApplicable = {
  server: {
    'tools-call-sampling': asksClient,
    'tools-call-elicitation': asksClient,
    'elicitation-sep1034-defaults': asksClient,
    'elicitation-sep1330-enums': asksClient,
    'logging-set-level': pushes,
    'tools-call-with-logging': pushes,
    'resources-subscribe': pushes,
    'resources-unsubscribe': pushes,
    'server-sse-polling': 'Resuming a stream needs a session.',
    'server-sse-multiple-streams': 'Several streams of one session need a session.',
  },
  client: {
    'elicitation-sep1034-client-defaults': 'Tenon does not declare elicitation.',
    'auth/client-credentials-jwt': actsAsItself,
    'auth/client-credentials-basic': actsAsItself,
    'auth/cross-app-access-complete-flow': 'An extension for enterprise identity providers.',
  },
};

/** Runs the suite, and returns the checks of each scenario that applies. */
async function conformance(side, args, variables = {}) {
  const results = mkdtempSync(join(tmpdir(), 'tenon-conformance-'));
  onTestFinished(() => rmSync(results, { recursive: true }));
  const command = [...onLoopbackOnly, officialPackage('conformance'), side, '-o', results, ...args];
  const suite = new Launched(process.execPath, command, variables);
  onTestFinished(() => suite.stop('SIGKILL'));
  await suite.exited;
  const scenarios = globSync('**/checks.json', { cwd: results }).map((file) => ({
    name: file.replace(/-\d{4}-\d\d-\d\dT.*/, '').replace(side === 'server' ? 'server-' : '', ''),
    checks: JSON.parse(readFileSync(join(results, file), 'utf8')),
  }));
  return scenarios.filter(({ name }) => !notApplicable[side][name]);
}

function faultsOf(scenarios) {
  return scenarios.flatMap(({ name, checks }) => [
    ...checks
      .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
      .map(({ errorMessage, description }) => `${name}: ${errorMessage ?? description}`),
    ...(checks.some(({ status }) => status === 'SUCCESS') ? [] : [`${name}: no check passed`]),
  ]);
}

test('the proxy passes the official client scenarios', { timeout: 600_000 }, async () => {
  const { admin } = await tenon.tenant({ tenant: { egress_allow: ['localhost'] } });
  const client = `${process.execPath} ${join(programs, 'conformance-client.js')}`;
  const variables = { TENON_URL: tenon.url, TENON_KEY: admin.key };
  const list = new Launched(process.execPath, [officialPackage('conformance'), 'list', '--client'], {});
  await list.exited;

  // One at a time. The suite would start them all at once, and a small machine then answers too late for OAuth.
  const scenarios = [];
  for (const [, name] of list.stdout.matchAll(/^ +- (\S+)/gm)) {
    if (notApplicable.client[name]) continue;
    const args = ['--command', client, '--scenario', name, '--timeout', '80000'];
    scenarios.push(...(await conformance('client', args, variables)));
  }
  // A loaded machine can make any client late. Being early would be a fault.
  for (const scenario of scenarios)
    scenario.checks = scenario.checks.filter(
      ({ id, details }) => id !== 'client-sse-retry-timing' || details?.tooEarly,
    );
  expect(faultsOf(scenarios)).toEqual([]);
  expect(scenarios).toHaveLength(22);
});

test('/mcp passes the official server scenarios, in front of a server that has their fixtures', async () => {
  const text = { type: 'text', text: 'Some text.' };
  const image = { type: 'image', mimeType: 'image/png', data: pixel };
  const resource = {
    type: 'resource',
    resource: { uri: 'test://embedded', mimeType: 'text/plain', text: 'Embedded.' },
  };
  const gives = (...content) => ({ run: () => ({ content }) });
  const address = { type: 'object', properties: { city: { type: 'string' } } };
  const tools = {
    test_simple_text: gives(text),
    test_image_content: gives(image),
    test_audio_content: gives({ type: 'audio', mimeType: 'audio/wav', data: btoa('RIFF') }),
    test_embedded_resource: gives(resource),
    test_multiple_content_types: gives(text, image, resource),
    test_error_handling: { run: () => ({ isError: true, content: [text] }) },
    test_tool_with_progress: {
      async run(_input, call) {
        for (const done of [0, 50, 100]) await call.progress(done).then(() => pause(50));
      },
    },
    json_schema_2020_12_tool: {
      inputSchema: {
        $schema: 'https://json-schema.org/draft/2020-12/schema',
        type: 'object',
        $defs: { address },
        properties: { address: { $ref: '#/$defs/address' } },
        additionalProperties: false,
      },
    },
  };
  const prompts = { test_prompt_with_embedded_resource: resource, test_prompt_with_image: image };
  const remote = await RemoteServer.start(tools, {
    'resources/list': () => ({ resources: [{ uri: 'test://static-text', name: 'text' }] }),
    'resources/read': ({ uri }) => ({
      contents: [
        uri.endsWith('binary')
          ? { uri, mimeType: 'image/png', blob: pixel }
          : { uri, mimeType: 'text/plain', text: uri },
      ],
    }),
    'prompts/list': () => ({ prompts: [{ name: 'test_simple_prompt', description: 'A prompt.' }] }),
    'prompts/get': (params) => ({
      messages: [
        { role: 'user', content: prompts[params.name] ?? { type: 'text', text: JSON.stringify(params) } },
      ],
    }),
    'completion/complete': () => ({ completion: { values: ['testing'] } }),
  });
  const { api } = await tenantWith(tenon, { fixtures: { url: remote.url } });
  await warm(api, 'fixtures');
  // The suite cannot send a key. This adds one, and changes nothing else.
  const front = await listen((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${api.key}` };
    const sent = forward(tenon.url + request.url, { method: request.method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(sent.on('error', () => response.destroy()));
  });

  const scenarios = await conformance('server', ['--suite', 'all', '--url', `${front}/mcp?server=fixtures`]);
  expect(faultsOf(scenarios)).toEqual([]);
  expect(scenarios).toHaveLength(22);
  expect(remote.count('completion/complete')).toBe(1);
});
