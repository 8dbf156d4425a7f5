import {
  matchesWildcard,
  type McpCatalogue,
  type McpRequest,
  type McpTool,
  mcpToolName,
  type ToolEffect,
} from '@tenon/contracts';
import type { Upstream } from '../upstreams.ts';
import { aliasOf } from './names.ts';

/** One thing that a server offers an agent. */
export interface Entry {
  upstream: Upstream;
  tool: McpTool;
  method: McpRequest['method'];
  /** Its real identity, which lists and rules name. */
  name: string;
  alias: string;
  effect: ToolEffect;
}

function reader(name: string, description: string, properties: object = {}, required?: string[]): McpTool {
  const schema = { type: 'object', properties, required };
  return { name, description, input_schema: schema, parameters: schema, read_only_hint: true };
}

const text = { type: 'string' };

/** A model reaches a server's resources and prompts through tools, and so under the same rules. */
const readers = {
  'resources/list': reader('list_resources', 'List this server’s resources.'),
  'resources/templates/list': reader(
    'list_resource_templates',
    'List the patterns of further resource URIs.',
  ),
  'resources/read': reader('read_resource', 'Read one of this server’s resources.', { uri: text }, ['uri']),
  'prompts/list': reader('list_prompts', 'List this server’s prompts, with their arguments.'),
  'prompts/get': reader(
    'get_prompt',
    'Get one of this server’s prompts.',
    { name: text, arguments: { type: 'object', properties: {}, additionalProperties: text } },
    ['name'],
  ),
} satisfies Partial<Record<McpRequest['method'], McpTool>>;

/** Those of a server's tools that an agent's list names. */
export function entriesOf(upstream: Upstream, catalogue: McpCatalogue, patterns: readonly string[]): Entry[] {
  const { name: server, trusted } = upstream.spec;
  const own = catalogue.tools.map((tool): [string, McpTool] => ['tools/call', tool]);
  const added = Object.entries(readers).filter(
    ([method, { name }]) =>
      catalogue.capabilities.includes(method.split('/')[0] ?? '') &&
      !catalogue.tools.some((tool) => tool.name === name),
  );
  return [...own, ...added]
    .filter(([, tool]) =>
      patterns.some((pattern) => matchesWildcard(pattern, mcpToolName(server, tool.name))),
    )
    .map(([method, tool]) => ({
      upstream,
      tool,
      method: method as Entry['method'],
      name: mcpToolName(server, tool.name),
      alias: aliasOf(server, tool.name),
      effect: trusted && tool.read_only_hint ? 'read' : 'effect',
    }));
}

export function requestFor({ method, tool }: Entry, input: Record<string, unknown>): McpRequest {
  if (method === 'tools/call') return { method, params: { name: tool.name, arguments: input } };
  const { uri, name, arguments: values } = input;
  return { method, params: method === 'resources/read' ? { uri } : { name, arguments: values } };
}
