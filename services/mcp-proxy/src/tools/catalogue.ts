import { cleanJson, type McpCatalogue, type McpTool, messageOf, truncate, validate } from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import { z } from 'zod';
import { Fault } from '../connections/faults.ts';
import type { Peer, RequestOptions, Result } from '../connections/peer.ts';
import { portableSchema } from './portable-schema.ts';

const most = { pages: 100, tools: 2000, schemaCharacters: 100_000, description: 4000, instructions: 8000 };
/** For servers that change their list and do not say so. */
const listLastsMs = 60_000;

export interface TimedCatalogue {
  value: McpCatalogue;
  expiresAt: number;
}

/** Only what Tenon uses is checked, so that a flaw in an output schema, say, costs nothing. */
const ListedTool = z.object({
  name: z.string().min(1).max(200),
  title: z.string().optional().catch(undefined),
  description: z.string().optional().catch(undefined),
  inputSchema: z.record(z.string(), z.unknown()).nullish(),
  annotations: z.object({ readOnlyHint: z.boolean() }).optional().catch(undefined),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});

const itemsOf: Record<string, string> = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
};

/** Gathers the pages of a list into one result. */
export async function listAll(peer: Peer, method: string, options: RequestOptions): Promise<Result> {
  const field = itemsOf[method] ?? '';
  let items: unknown[] = [];
  let cursor: unknown;
  for (let pages = 0; pages < most.pages; pages++) {
    const request = { method: method as 'tools/list', params: cursor === undefined ? {} : { cursor } };
    const page = await peer.request(request, options);
    items = items.concat(page[field] ?? []);
    // An empty string is a cursor too. A server that repeats one has no more to give.
    if (typeof page.nextCursor !== 'string' || page.nextCursor === cursor)
      return { [field]: items, ttlMs: page.ttlMs };
    cursor = page.nextCursor;
  }
  throw new Fault('rejected', `Its answer to ${method} has more than ${most.pages} pages.`);
}

export async function readCatalogue(peer: Peer, signal: AbortSignal): Promise<TimedCatalogue> {
  const { transport, protocolVersion, capabilities, instructions } = peer;
  const { tools = [], ttlMs } = capabilities.includes('tools')
    ? await listAll(peer, 'tools/list', { signal })
    : {};
  const content = {
    transport,
    protocol_version: protocolVersion,
    capabilities,
    instructions: truncate(instructions, most.instructions),
    ...sortOut(tools as unknown[]),
  };
  return {
    value: { ...content, digest: sha256(JSON.stringify(content)) },
    expiresAt: Date.now() + Math.min(typeof ttlMs === 'number' ? ttlMs : Infinity, listLastsMs),
  };
}

/** One bad tool costs only itself. */
function sortOut(listed: unknown[]): Pick<McpCatalogue, 'tools' | 'quarantined'> {
  const tools = new Map<string, McpTool>();
  const quarantined: McpCatalogue['quarantined'] = [];
  for (const entry of listed.slice(0, most.tools)) {
    try {
      const tool = toTool(entry);
      if (tools.has(tool.name)) throw new Error('Another tool has the same name.');
      tools.set(tool.name, tool);
    } catch (error) {
      const { name } = (entry ?? {}) as Result;
      quarantined.push({
        name: typeof name === 'string' ? truncate(name, 200) : '',
        reason: messageOf(error),
      });
    }
  }
  if (listed.length > most.tools)
    quarantined.push({ name: '*', reason: `Only the first ${most.tools} tools are read.` });
  // A server's order may vary, and a prompt's prefix must not.
  return { tools: [...tools.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1)), quarantined };
}

function toTool(entry: unknown): McpTool {
  const { name, title, description, inputSchema, annotations, execution } = validate(
    ListedTool,
    entry,
    'tool',
  );
  if (execution?.taskSupport === 'required')
    throw new Error('It runs only as a task, which Tenon does not start.');
  const schema = cleanJson(inputSchema ?? {}, 16);
  if (JSON.stringify(schema).length > most.schemaCharacters)
    throw new Error(`Its input schema is longer than ${most.schemaCharacters} characters.`);
  return {
    name,
    description: truncate(description ?? title ?? '', most.description),
    parameters: portableSchema(schema),
    input_schema: { ...schema, type: 'object' },
    read_only_hint: annotations?.readOnlyHint ?? false,
  };
}
