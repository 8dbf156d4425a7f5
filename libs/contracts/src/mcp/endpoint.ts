import { z } from 'zod';
import { allow, type Caller } from '../caller.ts';
import { Id, Name } from '../ids.ts';
import { procedure, type Topic } from '../procedure.ts';
import { route } from '../route.ts';
import type { McpRequest } from './proxy.ts';

export const McpView = z.object({
  agent: Name.default('default').describe('Whose tools and permissions apply.'),
  server: Name.optional().describe('Offer only this upstream server, under its own names.'),
  workspace: Name.default('mcp').describe('The caller’s named workspace that file tools work in.'),
  project: Name.default('default').describe('Whose checks and limits coding tasks have.'),
  session: Id.optional().describe('Make every call in this session, instead of one session for each.'),
});
export type McpView = z.infer<typeof McpView>;

const endpoint = { service: 'gateway', path: '/mcp', roles: allow.users } as const;

export const postMcp = route({
  ...endpoint,
  name: 'postMcp',
  method: 'POST',
  summary: 'The tenant’s MCP server (Streamable HTTP, stateless)',
  query: McpView,
  body: z.unknown(),
  response: z.unknown(),
  produces: ['text/event-stream'],
});

export const getMcp = route({
  ...endpoint,
  name: 'getMcp',
  method: 'GET',
  summary: 'Answers 405, which tells an MCP client that there is no stream to listen to',
});

export interface OfferedTool {
  name: string;
  description: string;
  input_schema: Record<string, unknown>;
  read_only: boolean;
  /** For an upstream tool: its server, and what that calls it. */
  origin?: { server: string; name: string };
}

export interface McpViewRequest {
  caller: Caller;
  view: McpView;
}

/** The tools that a run of kind `tool` could call, and the agents that the caller may ask. */
export const listMcpOffer = procedure<
  McpViewRequest,
  { tools: OfferedTool[]; agents: { name: string; description?: string }[] }
>('session', 'listMcpOffer');

/** Puts a request that lists or completes to each upstream server whose resources or prompts the agent has. */
export const browseMcpServers = procedure<
  McpViewRequest & { request: McpRequest; of: 'resources' | 'prompts' },
  { server: string; result: Record<string, unknown> }[]
>('session', 'browseMcpServers');

/** A cancellation may reach another gateway than the request did. */
export const mcpCancellations: Topic<{ request: string }> = { subject: 'mcp-cancellations' };

/** The name that agents' lists and permission rules use. */
export function mcpToolName(server: string, tool: string): string {
  return `mcp__${server}__${tool}`;
}

/** A server's name holds no `__` and does not end with `_`, so the split is certain. */
export function splitMcpName(name: string): { server: string; name: string } | undefined {
  const [, server, rest] = /^mcp__(.+?)__(.+)$/s.exec(name) ?? [];
  return server && rest ? { server, name: rest } : undefined;
}
