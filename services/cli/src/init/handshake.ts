import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { messageOf, TaskCapabilities, TenonError } from '@tenon/contracts';
import { globalOptions } from '../program.ts';
import type { Launch } from './client-configs.ts';

const taskTools = ['get_capabilities', 'submit_task', 'get_task', 'read_artifact', 'cancel_task'];

/** Plain `tenon` if that is this program, so that the entry can be committed. It never holds a key. */
export function launchOf(project: string): Launch {
  const script = realpathSync(process.argv[1] ?? '');
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'tenon'));
  const found = onPath.find((file) => existsSync(file));
  const { context, url = process.env.TENON_URL, tenant, user } = globalOptions();
  const flags = Object.entries({ project, context, url: context ? undefined : url, tenant, user });
  const args = ['mcp', ...flags.flatMap(([name, value]) => (value ? [`--${name}`, value] : []))];
  return found && realpathSync(found) === script
    ? { command: 'tenon', args }
    : { command: process.execPath, args: [script, ...args] };
}

/** Starts the entry as a client would. */
export async function shakeHands(launch: Launch): Promise<TaskCapabilities> {
  const client = new Client({ name: 'tenon init', version: '1' });
  try {
    await client.connect(new StdioClientTransport({ ...launch, env: process.env as Record<string, string> }));
    const { tools } = await client.listTools();
    const missing = taskTools.filter((name) => !tools.some((tool) => tool.name === name));
    if (missing.length > 0) throw new Error(`It lacks ${missing.join(', ')}.`);
    const { content, isError } = await client.callTool({ name: 'get_capabilities' });
    const [{ text }] = content as [{ text: string }];
    if (isError) throw new Error(text);
    return TaskCapabilities.parse(JSON.parse(text));
  } catch (error) {
    throw new TenonError(
      'unavailable',
      `The files are written, but the handshake failed: ${messageOf(error)}`,
    );
  } finally {
    await client.close();
  }
}
