import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Bus, openWire } from '@tenon/bus';
import {
  callMcpServer,
  createRun,
  createSession,
  createToolRun,
  mcpServers,
  type McpTarget,
  newId,
} from '@tenon/contracts';
import { Environment, packageRoot } from '@tenon/runtime';
import { freePort } from '@tenon/servers';
import { percentile, report } from '../measure.ts';
import { Stage } from '../stage.ts';

const calls = { warmUp: 500, measured: 1000, runs: 50 };
const modules = realpathSync(join(packageRoot, 'node_modules'));
const everything = join(modules, '@modelcontextprotocol/server-everything/dist/index.js');
const echo = { name: 'echo', arguments: { message: 'hello' } };

await using stage = await Stage.open('A warm MCP call, direct and through the proxy', {
  TENON_SANDBOX_PATHS: modules,
});
const admin = await stage.tenant('bench', { tenant: { egress_allow: ['127.0.0.1'] } });
const wire = await openWire(
  new Environment(parseEnv(readFileSync(join(stage.home, 'run/control.env'), 'utf8'))),
);
const bus = new Bus(wire);

const port = await freePort();
const url = `http://127.0.0.1:${port}/mcp`;
const loopback = join(packageRoot, 'e2e/mcp/programs/loopback.js');
using remote = spawn(process.execPath, ['--import', loopback, everything, 'streamableHttp'], {
  env: { PORT: String(port) },
  stdio: ['ignore', 'ignore', 'pipe'],
});
await once(remote.stderr, 'data');

async function timed(call: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  const answer = JSON.stringify(await call());
  if (!answer.includes('Echo: hello')) throw new Error(`A call went wrong: ${answer}`);
  return performance.now() - started;
}

const local = { command: process.execPath, args: [everything, 'stdio'] };
const transports = {
  stdio: {
    direct: new StdioClientTransport({ ...local, stderr: 'ignore' }),
    definition: local,
    server: { ...local, env: {}, hosts: [], browser: false },
  },
  http: {
    direct: new StreamableHTTPClientTransport(new URL(url)),
    definition: { url },
    server: { url, type: null, headers: {} },
  },
};

for (const [name, { direct, definition, server }] of Object.entries(transports)) {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(direct);
  const target: McpTarget = {
    tenant: 'bench',
    link: name,
    server,
    egress_allow: ['127.0.0.1'],
    timeout_ms: 60_000,
  };
  const times = { direct: [] as number[], proxy: [] as number[], run: [] as number[] };
  for (let count = -calls.warmUp; count < calls.measured; count++) {
    if (count === 0) times.direct.length = times.proxy.length = 0;
    times.direct.push(await timed(() => client.callTool(echo)));
    // As session sends a call with effects: over NATS, with its definition, checked and recorded.
    const request = { target, call_id: newId('call'), method: 'tools/call', params: echo } as const;
    times.proxy.push(await timed(() => bus.call(callMcpServer, request, { plane: 'pool' })));
  }
  await client.close();
  for (const share of [0.5, 0.95]) {
    const [without, through] = [percentile(times.direct, share), percentile(times.proxy, share)];
    report(`${name}: ms a call, p${share * 100}`, {
      direct: without,
      proxy: through,
      added: through - without,
    });
  }

  await admin.call(mcpServers.put, { params: { name }, body: definition });
  for (let count = 0; count < calls.runs; count++) {
    const { id } = await admin.call(createSession, { body: {} });
    const body = { tool: `mcp__${name}__echo`, input: echo.arguments, wait: true };
    times.run.push(await timed(() => admin.call(createToolRun, { params: { id }, body })));
  }
  report(`${name}: ms a whole tool run over HTTP, p50`, { Tenon: percentile(times.run, 0.5) });
}

await admin.call(mcpServers.put, { params: { name: 'hung' }, body: { command: 'sleep', args: ['600'] } });
for (const which of ['first', 'second']) {
  const { id } = await admin.call(createSession, { body: {} });
  const started = performance.now();
  await admin.call(createRun, { params: { id }, body: { input: 'hello', wait: true } });
  report(`ms for the ${which} turn beside a server that hangs`, { Tenon: performance.now() - started });
}
bus.close();
await wire.close();
