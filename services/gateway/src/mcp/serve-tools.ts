import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  type CallToolRequest,
  CallToolRequestSchema,
  type CallToolResult,
  CallToolResultSchema,
  type ContentBlock,
  ListToolsRequestSchema,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import {
  AgentWork,
  Id,
  listMcpOffer,
  mcpToolName,
  Name,
  splitMcpName,
  ToolWork,
  validate,
} from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import { z } from 'zod';
import type { Job, Settled, Visit } from './mcp-runs.ts';
import { callTaskTool, taskToolList } from './serve-tasks.ts';
import { asRpcError, collectorName, explain, publicUri, type Serving } from './serving.ts';

const agentPrefix = 'agent__';

const AgentInput = z.object({
  input: z.string().describe('The message to the agent.'),
  session_id: Id.optional().describe('From an earlier answer, to continue that conversation.'),
});
const CollectorInput = z.object({ run_id: Id });

const agentSchema = z.toJSONSchema(AgentInput) as Tool['inputSchema'];
const collector: Tool = {
  name: collectorName,
  description: 'Get the outcome of an earlier call that had to wait for an approval.',
  inputSchema: z.toJSONSchema(CollectorInput) as Tool['inputSchema'],
  annotations: { readOnlyHint: true },
};

export function serveTools(server: Server, serving: Serving): void {
  server.setRequestHandler(ListToolsRequestSchema, () => listTools(serving).catch(asRpcError));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { requestId, sendNotification }) => {
    const ofTask = await callTaskTool(serving, params.name, params.arguments);
    if (ofTask) return ofTask;
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const onProgress = (text: string): void => {
      if (progressToken === undefined) return;
      const update = { progressToken, progress: ++progress, message: text.trimEnd() };
      sendNotification({ method: 'notifications/progress', params: update }).catch(() => {});
    };
    try {
      return toCallResult(serving.visit, await call(serving, params, { requestId, onProgress }));
    } catch (error) {
      return { isError: true, content: [{ type: 'text', text: toFailure(error).message }] };
    }
  });
}

async function listTools({ visit: { caller, view }, bus }: Serving): Promise<{ tools: Tool[] }> {
  const offer = await bus.call(listMcpOffer, { caller, view });
  const agents = offer.agents.map(({ name, description }) => ({
    name: agentPrefix + name,
    description: description ?? `Ask the agent "${name}".`,
    inputSchema: agentSchema,
  }));
  const tools = offer.tools.map(({ name, origin, description, input_schema, read_only }) => ({
    name: (view.server && origin?.name) ?? name,
    description,
    inputSchema: input_schema as Tool['inputSchema'],
    annotations: { readOnlyHint: read_only },
  }));
  const own = view.server ? [collector] : [...taskToolList, collector];
  const others = tools.filter(({ name }) => !own.some((tool) => tool.name === name));
  return { tools: [...agents, ...others, ...own] };
}

function call(
  { visit, runs }: Serving,
  { name, arguments: given = {} }: CallToolRequest['params'],
  asking: Pick<Job, 'requestId' | 'onProgress'>,
): Promise<Settled> {
  const { server, agent, session } = visit.view;
  if (name === collectorName) return runs.collect(visit, validate(CollectorInput, given, 'arguments').run_id);
  if (server === undefined && name.startsWith(agentPrefix)) {
    const { input, session_id } = validate(AgentInput, given, 'arguments');
    const asked = validate(Name, name.slice(agentPrefix.length), 'name');
    return runs.perform(visit, {
      ...asking,
      agent: asked,
      session: session_id,
      work: validate(AgentWork, { input }, 'input'),
    });
  }
  const work = validate(ToolWork, { tool: server ? mcpToolName(server, name) : name, input: given }, 'name');
  return runs.perform(visit, { ...asking, agent, session, work });
}

function toCallResult(visit: Visit, settled: Settled): CallToolResult {
  const { run, result } = settled;
  const ids = { session_id: run.session_id, run_id: run.id };
  const upstream = CallToolResultSchema.safeParse(result?.raw).data;
  if (upstream && result) {
    const server = splitMcpName(result.name)?.server ?? '';
    const content = upstream.content.map((block) =>
      block.type === 'resource_link' ? { ...block, uri: publicUri(visit, server, block.uri) } : block,
    );
    return { ...upstream, content, _meta: { tenon: ids } };
  }
  const isError = run.status !== 'completed';
  const text = isError ? explain(settled) : (run.output ?? '');
  const images = (result?.images ?? []).map(({ data, media_type }): ContentBlock => ({
    type: 'image',
    data,
    mimeType: media_type,
  }));
  return {
    isError,
    content: [{ type: 'text', text }, ...images],
    ...(!result && {
      structuredContent: { ...ids, status: run.status, waiting_for: run.waiting_for, output: text },
    }),
    _meta: { tenon: ids },
  };
}
