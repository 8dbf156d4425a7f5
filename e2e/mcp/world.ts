import { once } from 'node:events';
import { globSync, readFileSync, realpathSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { packageRoot } from '@tenon/runtime';
import type { Api, Json, TenantOptions, TestTenant, TestTenon } from '@tenon/testing';
import { onTestFinished } from 'vitest';

export const modules: string = realpathSync(join(packageRoot, 'node_modules'));
export const programs: string = join(import.meta.dirname, 'programs');

/** Lets commands in the sandbox see the servers that the tests run. */
export const variables = { TENON_SANDBOX_PATHS: `${modules}:${programs}` };

export const onLoopbackOnly: string[] = ['--import', join(programs, 'loopback.js')];

export function officialPackage(name: string): string {
  return join(modules, '@modelcontextprotocol', name, 'dist/index.js');
}

export const pixel: string =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';

/** Listens on loopback until the test ends. Returns the origin. */
export async function listen(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A tenant that may reach the tests' listeners, and has these MCP servers. */
export async function tenantWith(
  tenon: TestTenon,
  servers: Record<string, object>,
  options: TenantOptions = {},
): Promise<TestTenant> {
  const tenant = await tenon.tenant({ tenant: { egress_allow: ['127.0.0.1'] }, ...options });
  for (const [name, server] of Object.entries(servers))
    await tenant.admin.put(`/v1/mcp-servers/${name}`, server);
  return tenant;
}

/** Waits for servers to connect, since a run would not. */
export async function warm(api: Api, ...servers: string[]): Promise<void> {
  await Promise.all(servers.map((name) => api.get(`/v1/mcp-servers/${name}/tools`)));
}

/** Calls a tool in a new session, and returns its result. */
export async function call(api: Api, tool: string, input: object = {}): Promise<Json> {
  const session = await api.session();
  await api.tool(session, tool, input);
  return (await api.events(session, 'tool.completed'))[0]?.data;
}

export function processesWith(argument: string): string[] {
  return globSync('/proc/[0-9]*/cmdline').filter((file) => {
    try {
      return readFileSync(file, 'utf8').split('\0').includes(argument);
    } catch {
      return false;
    }
  });
}
