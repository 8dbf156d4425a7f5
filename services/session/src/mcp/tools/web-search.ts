import { mcpServers, providers, type ToolResult, TenonError } from '@tenon/contracts';
import { z } from 'zod';
import type { Windows } from '../../context/windows.ts';
import type { RunContext } from '../../loop/run.ts';
import { defineTool, type Tool, type ToolCall } from '../../loop/tool.ts';
import type { McpServer } from '../definition.ts';
import type { Entry } from './entries.ts';

export interface SearchBackend {
  server: McpServer;
  tool: string;
}

/** The MCP tool that the session's model names as its `search_mcp`, if that server is enabled. */
export async function searchBackendOf(
  { config, session, agent, signal }: RunContext,
  windows: Windows,
): Promise<SearchBackend | undefined> {
  // Tools are listed and called without the router, unless it has to say which model is meant.
  const models = [...config.all(providers).values()].flatMap((provider) => Object.values(provider.models));
  if (!models.some((model) => model.search_mcp)) return undefined;
  const { search_mcp = '' } = await windows.of(config, session.model ?? agent.model ?? null, signal);
  const [, name = '', tool = ''] = /^(.*?)\/(.*)$/s.exec(search_mcp) ?? [];
  const server = config.all(mcpServers).get(name);
  return server?.enabled ? { server, tool } : undefined;
}

/** Search tools call their one text argument by many names. */
function queryField({ name, tool }: Entry): string {
  const { properties, required = [] } = tool.parameters as {
    properties: Record<string, { type?: unknown }>;
    required?: string[];
  };
  const field = ['query', ...required, ...Object.keys(properties)].find(
    (key) => properties[key]?.type === 'string',
  );
  if (field === undefined)
    throw new TenonError('invalid_request', `${name} takes no text, so it cannot back web_search.`);
  return field;
}

/** The server is reached at the first search, so the definition is the same whether or not it is up. */
export function webSearchTool(
  open: () => Promise<Entry>,
  send: (entry: Entry, call: ToolCall) => Promise<ToolResult>,
): Tool {
  return defineTool(
    'web_search',
    {
      description: 'Search the web.',
      effect: 'read',
      input: z.object({ query: z.string().min(1).max(2000) }),
    },
    {
      async run(call) {
        const entry = await open();
        return send(
          { ...entry, effect: 'read' },
          { ...call, input: { [queryField(entry)]: call.input.query } },
        );
      },
    },
  );
}
