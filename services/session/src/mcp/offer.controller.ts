import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  agents,
  browseMcpServers,
  coversTool,
  type InputOf,
  listMcpOffer,
  mcpServers,
  mcpToolName,
  type McpViewRequest,
  notFound,
  type OfferedTool,
  ownerOf,
  type Reply,
  scopeOf,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { Windows } from '../context/windows.ts';
import { Features } from '../features/features.ts';
import { setUp } from '../loop/agent-loop.ts';
import type { RunContext } from '../loop/run.ts';
import { SessionsStore } from '../sessions/sessions.store.ts';
import { entriesOf, type Entry } from './tools/entries.ts';
import { couldGive } from './tools/names.ts';
import { searchBackendOf } from './tools/web-search.ts';
import { Upstreams } from './upstreams.ts';

/** Tells the gateway's /mcp what a caller could use. Using it is a run, which is judged like any other. */
@Controller()
export class OfferController {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly sessions: SessionsStore,
    private readonly features: Features,
    private readonly upstreams: Upstreams,
    private readonly windows: Windows,
  ) {}

  @Handle(listMcpOffer)
  async list(request: McpViewRequest): Reply<typeof listMcpOffer> {
    const run = await this.rehearsal(request);
    const backend = await searchBackendOf(run, this.windows);
    const upstream = (await this.entries(run, request.view.server))
      .filter(
        ({ method, name }) =>
          method === 'tools/call' && name !== (backend && mcpToolName(backend.server.name, backend.tool)),
      )
      .map(({ upstream: { spec }, tool, alias, effect }): OfferedTool => ({
        name: alias,
        description: tool.description,
        input_schema: tool.input_schema,
        read_only: effect === 'read',
        origin: { server: spec.name, name: tool.name },
      }));
    if (request.view.server) return { tools: upstream, agents: [] };

    const builtIn = (await setUp(run, this.features.all)).tools
      .filter(({ definition }) => !isDenied(run, definition.name))
      .map(({ definition: { name, description, parameters }, effect }) => ({
        name,
        description,
        input_schema: parameters,
        read_only: effect === 'read',
      }));
    return {
      tools: [...builtIn, ...upstream],
      agents: [...run.config.all(agents).values()].map(({ name, description }) => ({ name, description })),
    };
  }

  /** A server that fails is left out, so that it does not hide the others' lists. */
  @Handle(browseMcpServers)
  async browse({
    request,
    of,
    ...viewing
  }: InputOf<typeof browseMcpServers>): Reply<typeof browseMcpServers> {
    const entries = await this.entries(await this.rehearsal(viewing), viewing.view.server);
    const answers = entries
      .filter(({ method }) => method === `${of}/list`)
      .map(async ({ upstream }) => {
        const outcome = await this.upstreams
          .send(upstream, request, { signal: AbortSignal.timeout(10_000) })
          .catch(() => ({}));
        return 'result' in outcome
          ? [{ server: upstream.spec.name, result: outcome.result as Record<string, unknown> }]
          : [];
      });
    return (await Promise.all(answers)).flat();
  }

  private async entries(run: RunContext, only?: string): Promise<Entry[]> {
    const all = run.config.all(mcpServers);
    const servers = only === undefined ? [...all.values()] : [all.get(only) ?? notFound('mcp server', only)];
    const lists = servers
      .filter(({ name, enabled }) => enabled && couldGive(run.agent.tools, name))
      .map(async (server) => {
        try {
          const upstream = await this.upstreams.open(run.config, server, run.session.owner);
          const { catalogue } = await this.upstreams.glance(upstream);
          return catalogue ? entriesOf(upstream, catalogue, run.agent.tools) : [];
        } catch (error) {
          if (error instanceof TenonError && error.code === 'invalid_request') return [];
          throw error;
        }
      });
    return (await Promise.all(lists)).flat().filter(({ name }) => !isDenied(run, name));
  }

  /** Features offer their tools only to a run. This is a tool run that has no call, and can store nothing. */
  private async rehearsal({ caller, view }: McpViewRequest): Promise<RunContext> {
    const config = await this.configs.latest(caller.tenant);
    const given = view.session ? await this.sessions.get(scopeOf(caller), view.session) : undefined;
    const name = given?.agent ?? view.agent;
    const owner = ownerOf(caller, given?.group);
    const session = {
      tenant_id: caller.tenant,
      id: '',
      owner,
      agent: name,
      model: given?.model ?? null,
      metadata: {},
    };
    const run: Partial<RunContext> = {
      id: '',
      kind: 'tool',
      caller,
      config,
      agent: config.all(agents).get(name) ?? notFound('agent', name),
      session: session as RunContext['session'],
      scope: { tenant: caller.tenant, owners: [owner] },
      options: {},
      rulesVersion: { config_version: config.version, permission_mode: null },
      signal: AbortSignal.timeout(30_000),
      history: [],
      record: () => {},
      emit: () => {},
    };
    return run as RunContext;
  }
}

function isDenied({ config, agent }: RunContext, tool: string): boolean {
  return coversTool([...config.settings.permissions.deny, ...agent.permissions.deny], tool);
}
