import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CompleteRequestSchema,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  PromptSchema,
  ReadResourceRequestSchema,
  ResourceSchema,
  ResourceTemplateSchema,
} from '@modelcontextprotocol/sdk/types.js';
import {
  browseMcpServers,
  type McpRequest,
  mcpToolName,
  Name,
  type OutputOf,
  splitMcpName,
  TenonError,
} from '@tenon/contracts';
import type { z } from 'zod';
import { asRpcError, explain, publicUri, type Serving } from './serving.ts';

type Kind = 'resources' | 'prompts';
type Json = Record<string, unknown>;

/** The resources and prompts of upstream servers. Listing is free, and reading is a run of the server's reader. */
export function serveReading(server: Server, { visit, runs, bus }: Serving): void {
  const { caller, view } = visit;

  const browse = (of: Kind, request: McpRequest, only?: string): Promise<OutputOf<typeof browseMcpServers>> =>
    bus
      .call(browseMcpServers, { caller, view: { ...view, server: only ?? view.server }, of, request })
      .catch(asRpcError);

  /** An entry that breaks the protocol is left out, or the client would refuse the whole list. */
  async function list<Item>(
    method: McpRequest['method'],
    field: string,
    schema: z.ZodType<Item>,
  ): Promise<[string, Item][]> {
    const lists = await browse(method.split('/')[0] as Kind, { method, params: {} });
    return lists.flatMap(({ server: from, result }) =>
      [result[field]].flat().flatMap((item): [string, Item][] => {
        const { data } = schema.safeParse(item);
        return data ? [[from, data]] : [];
      }),
    );
  }

  function origin(of: Kind, given: string): { from: string; name: string } {
    if (view.server) return { from: view.server, name: given };
    const [, host, rest] = /^mcp:\/\/([^/]+)\/(.*)$/s.exec(given) ?? [];
    const found =
      of === 'prompts' ? splitMcpName(given) : host && rest ? { server: host, name: rest } : undefined;
    if (found && Name.safeParse(found.server).success) return { from: found.server, name: found.name };
    return asRpcError(new TenonError('not_found', `There is no ${of.slice(0, -1)} "${given}".`));
  }

  async function read(from: string, reader: string, input: Json, requestId: string | number): Promise<Json> {
    const job = {
      requestId,
      agent: view.agent,
      session: view.session,
      work: { tool: mcpToolName(from, reader), input },
    };
    const settled = await runs.perform(visit, job).catch(asRpcError);
    return settled.result?.raw ?? asRpcError(new TenonError('tool_failed', explain(settled)));
  }

  server.setRequestHandler(ListResourcesRequestSchema, async () => ({
    resources: (await list('resources/list', 'resources', ResourceSchema)).map(([from, resource]) => ({
      ...resource,
      uri: publicUri(visit, from, resource.uri),
    })),
  }));
  server.setRequestHandler(ListResourceTemplatesRequestSchema, async () => ({
    resourceTemplates: (
      await list('resources/templates/list', 'resourceTemplates', ResourceTemplateSchema)
    ).map(([from, template]) => ({ ...template, uriTemplate: publicUri(visit, from, template.uriTemplate) })),
  }));
  server.setRequestHandler(ListPromptsRequestSchema, async () => ({
    prompts: (await list('prompts/list', 'prompts', PromptSchema)).map(([from, prompt]) => ({
      ...prompt,
      name: view.server ? prompt.name : mcpToolName(from, prompt.name),
    })),
  }));
  server.setRequestHandler(ReadResourceRequestSchema, async ({ params }, { requestId }) => {
    const { from, name: uri } = origin('resources', params.uri);
    const { contents = [] } = await read(from, 'read_resource', { uri }, requestId);
    return {
      contents: ([contents].flat() as Json[]).map((part) => ({
        ...part,
        uri: publicUri(visit, from, String(part?.uri)),
      })),
    };
  });
  server.setRequestHandler(GetPromptRequestSchema, ({ params }, { requestId }) => {
    const { from, name } = origin('prompts', params.name);
    return read(from, 'get_prompt', { name, arguments: params.arguments }, requestId);
  });
  server.setRequestHandler(CompleteRequestSchema, async ({ params: { ref, argument, context } }) => {
    const of = ref.type === 'ref/prompt' ? 'prompts' : 'resources';
    const { from, name } = origin(of, ref.type === 'ref/prompt' ? ref.name : ref.uri);
    const params = { ref: { type: ref.type, [of === 'prompts' ? 'name' : 'uri']: name }, argument, context };
    const [answer] = await browse(of, { method: 'completion/complete', params }, from);
    return answer?.result ?? { completion: { values: [] } };
  });
}
