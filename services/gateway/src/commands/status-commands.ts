import {
  type AgentPermissions,
  agents,
  getMcpStatus,
  getSessionContext,
  listBudgets,
  mcpServers,
  type McpStatus,
  notFound,
  PermissionMode,
  reconnectMcpServer,
  updateSession,
} from '@tenon/contracts';
import { callRoute, type Command, type CommandContext, count, refuse } from './command.ts';

const dollars = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumFractionDigits: 4 });

function agentPermissions({ config, session }: CommandContext): AgentPermissions {
  return (config.all(agents).get(session.agent) ?? notFound('agent', session.agent)).permissions;
}

export const status: Command = {
  description: 'Show the agent, the model and how full the context is',
  async run(context) {
    const { id, agent, reasoning_effort, permissions, active_run_id } = context.session;
    const data = await callRoute(context, getSessionContext, { params: { id } });
    const share = data.window
      ? ` of ${data.window.toLocaleString('en')} (${Math.round((data.tokens / data.window) * 100)}%)`
      : '';
    const lines = [
      `Session: ${id}${active_run_id ? ' (busy)' : ''}`,
      `Agent: ${agent}`,
      `Model: ${data.model ?? 'none'}${reasoning_effort ? `, effort ${reasoning_effort}` : ''}`,
      `Permissions: ${permissions.mode ?? agentPermissions(context).mode}`,
      `Context: ${count(data.tokens, 'token')}${share}, ${count(data.messages, 'message')}, ${count(data.compactions, 'compaction')}`,
      `Cost: ${dollars.format(data.usage.cost_usd)}`,
    ];
    return { text: lines.join('\n'), data };
  },
};

export const cost: Command = {
  description: 'Show what this conversation has cost, and the budgets that bind you',
  async run(context) {
    const { usage } = await callRoute(context, getSessionContext, { params: { id: context.session.id } });
    const { data: budgets } = await callRoute(context, listBudgets);
    const input = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
    const lines = [
      `This conversation: ${dollars.format(usage.cost_usd)}`,
      `${count(input, 'token')} in (${usage.cache_read_tokens.toLocaleString('en')} from the cache), ${usage.output_tokens.toLocaleString('en')} out`,
      ...budgets.map(
        ({ of, period, spent_usd, limit_usd }) =>
          `The ${of}’s budget: ${dollars.format(spent_usd)} of ${dollars.format(limit_usd)} this ${period}`,
      ),
    ];
    return { text: lines.join('\n'), data: { usage, budgets } };
  },
};

export const permissions: Command = {
  description: 'Show the permission rules, or tighten the mode for this conversation',
  choices: [...PermissionMode.options, 'reset'],
  async run(context) {
    const { argument, config } = context;
    const session = argument
      ? await callRoute(context, updateSession, {
          params: { id: context.session.id },
          body: { permissions: { mode: argument === 'reset' ? null : argument } },
        })
      : context.session;
    const ofAgent = agentPermissions(context);
    const rules = (['deny', 'ask', 'allow'] as const).map(
      (list) => [list, [...config.settings.permissions[list], ...ofAgent[list]]] as const,
    );
    const mode = session.permissions.mode ?? ofAgent.mode;
    const lines = [
      `Mode: ${mode}${mode === ofAgent.mode ? '' : ` (the agent’s is ${ofAgent.mode})`}`,
      ...rules.flatMap(([list, entries]) => entries.map((rule) => `${list}: ${rule}`)),
    ];
    return { text: lines.join('\n'), session, data: { mode, ...Object.fromEntries(rules) } };
  },
};

export const mcp: Command = {
  description: 'Show how the MCP servers stand, or reconnect one',
  usage: '[reconnect server]',
  async run(context) {
    const [, reconnected] = /^reconnect\s+(\S+)$/.exec(context.argument) ?? [];
    if (context.argument && !reconnected) refuse('Write /mcp, or /mcp reconnect and a server’s name.');
    const route = reconnected ? reconnectMcpServer : getMcpStatus;
    const names = reconnected ? [reconnected] : [...context.config.all(mcpServers).keys()];
    const data = await Promise.all(
      names.map(async (name) => ({ name, ...(await callRoute(context, route, { params: { name } })) })),
    );
    return { text: data.map(describeServer).join('\n') || 'There is no MCP server.', data };
  },
};

function describeServer({ name, state, tools, last_error }: McpStatus & { name: string }): string {
  if (state === 'connected') return `${name}: connected, ${count(tools, 'tool')}`;
  return `${name}: ${state.replace('_', ' ')}${state === 'failed' && last_error ? ` (${last_error.message})` : ''}`;
}
