import { mcpServers, providers, type ToolResult, TenonError } from '@tenon/contracts';
import { z } from 'zod';
import type { RunContext } from '../../loop/run.ts';
import { defineTool, type Tool, type ToolCall } from '../../loop/tool.ts';
import type { McpServer } from '../definition.ts';
import type { Entry } from './entries.ts';

export interface SearchBackend {
  server: McpServer;
  tool: string;
}

/** The MCP tool that the session's model names as its `search_mcp`, if that server is enabled. */
export function searchBackendOf({ config, session, agent }: RunContext): SearchBackend | undefined {
  const [, provider = '', id = ''] =
    /^(.*?):(.*)$/s.exec(session.model ?? agent.model ?? config.settings.models.default ?? '') ?? [];
  const [, name = '', tool = ''] =
    /^(.*?)\/(.*)$/s.exec(config.all(providers).get(provider)?.models[id]?.search_mcp ?? '') ?? [];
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
