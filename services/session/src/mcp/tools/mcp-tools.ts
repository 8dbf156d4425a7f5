import { Injectable } from '@nestjs/common';
import { type McpListing, mcpServers, mcpToolName, TenonError } from '@tenon/contracts';
import { Windows } from '../../context/windows.ts';
import { Disclosure } from '../../judge/context/disclosure.ts';
import type { Feature, Setup } from '../../loop/feature.ts';
import { type OpenCall, openCalls } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import type { Tool } from '../../loop/tool.ts';
import { browserAdvice } from '../browser-preset.ts';
import type { McpServer } from '../definition.ts';
import { describeFailure, type Upstream, Upstreams } from '../upstreams.ts';
import { entriesOf, type Entry } from './entries.ts';
import { McpCalls } from './mcp-calls.ts';
import { couldBeOf, couldGive } from './names.ts';
import { callToolName, describeEntry, type EntryTool, overflowTools } from './overflow.ts';
import { type SearchBackend, searchBackendOf, webSearchTool } from './web-search.ts';

const mostShown = 64;

interface Reached {
  server: McpServer;
  entries: Entry[];
  instructions?: string;
  /** Why it has no list. */
  problem?: string;
}

/** Gives a run the tools of its tenant's MCP servers. */
@Injectable()
export class McpTools implements Feature {
  constructor(
    private readonly upstreams: Upstreams,
    private readonly calls: McpCalls,
    private readonly disclosure: Disclosure,
    private readonly windows: Windows,
  ) {}

  beforeRun(run: RunContext, setup: Setup): Promise<void> | undefined {
    return run.config.all(mcpServers).size > 0 ? this.offer(run, setup) : undefined;
  }

  private async offer(run: RunContext, setup: Setup): Promise<void> {
    const calls = openCalls(run);
    const backend = await searchBackendOf(run, this.windows);
    if (backend) {
      setup.tools = setup.tools.filter(({ definition }) => definition.name !== 'web_search');
      setup.tools.push(
        webSearchTool(
          () => this.openBackend(run, backend),
          (entry, call) => this.calls.send(run, entry, call),
        ),
      );
    }

    const reached = await this.reachAll(run, calls);
    const hidden = backend && mcpToolName(backend.server.name, backend.tool);
    // A server's own tools come before the readers of resources and prompts. Of two with one alias, the first stays.
    const listed = reached.flatMap(({ entries }) => entries).filter(({ name }) => name !== hidden);
    const ranked = listed.toSorted(
      (a, b) => Number(a.method !== 'tools/call') - Number(b.method !== 'tools/call'),
    );
    const entries = [...Map.groupBy(ranked, ({ alias }) => alias).values()].flatMap((same) =>
      same.slice(0, 1),
    );

    const toTool = (entry: Entry, name?: string): EntryTool => this.calls.toTool(run, entry, name);
    const shown = this.disclosure.shelve(run, 'tool_disclosure', () => entries.map(describeEntry))
      ? 0
      : mostShown;
    const tools: Tool[] = entries.slice(0, shown).map((entry) => toTool(entry));
    if (entries.length > shown || calls.some(({ name }) => name === callToolName))
      tools.push(...overflowTools(entries, toTool));
    // A call that is already open keeps its tool, under the name that it was made with.
    for (const { name } of calls) {
      if (tools.some(({ definition }) => definition.name === name)) continue;
      const entry = entries.find(
        ({ alias, name: real }) => name === alias || (run.kind === 'tool' && name === real),
      );
      const problem = reached.find(({ server }) => couldBeOf(server.name, name))?.problem;
      if (entry) tools.push(toTool(entry, name));
      else if (problem && (run.kind === 'tool' || /^[\w-]{1,64}$/.test(name)))
        tools.push(unreachableTool(name, problem));
    }
    setup.tools.push(...tools);
    setup.system.push(...reached.filter(({ entries: given }) => given.length > 0).map(adviceOn));
  }

  /** A server that an open call needs is waited for. Any other gets a glance, and none in a run with no model. */
  private reachAll(run: RunContext, calls: readonly OpenCall[]): Promise<Reached[]> {
    const names = calls.map(({ name, input }) => (name === callToolName ? String(input.name) : name));
    const servers = [...run.config.all(mcpServers).values()].filter(({ name }) =>
      couldGive(run.agent.tools, name),
    );
    const reaching = servers.flatMap((server) => {
      if (names.some((name) => couldBeOf(server.name, name)))
        return this.reach(run, server, run.agent.tools, (upstream) =>
          this.upstreams.list(upstream, { signal: run.signal }),
        );
      if (run.kind === 'tool' || !server.enabled) return [];
      return this.reach(run, server, run.agent.tools, (upstream) => this.upstreams.glance(upstream));
    });
    return Promise.all(reaching);
  }

  private async reach(
    run: RunContext,
    server: McpServer,
    patterns: readonly string[],
    list: (upstream: Upstream) => Promise<McpListing>,
  ): Promise<Reached> {
    try {
      const upstream = await this.upstreams.open(run.config, server, run.session.owner);
      const { catalogue, last_error } = await list(upstream);
      if (!catalogue) return { server, entries: [], problem: describeFailure(server.name, last_error) };
      return {
        server,
        entries: entriesOf(upstream, catalogue, patterns),
        instructions: catalogue.instructions,
      };
    } catch (error) {
      if (!(error instanceof TenonError) || run.signal.aborted || error.code === 'unavailable') throw error;
      return { server, entries: [], problem: error.message };
    }
  }

  private async openBackend(run: RunContext, { server, tool }: SearchBackend): Promise<Entry> {
    const name = mcpToolName(server.name, tool);
    const { entries, problem } = await this.reach(run, server, [name], (upstream) =>
      this.upstreams.list(upstream, { signal: run.signal }),
    );
    if (entries[0]) return entries[0];
    throw new TenonError(
      'tool_failed',
      problem ?? `The model’s search_mcp names ${name}, which its server does not list.`,
    );
  }
}

/** Answers a call whose server has no list, with the reason. One that had started ends as unknown. */
function unreachableTool(name: string, problem: string): Tool {
  const refuse = (): never => {
    throw new TenonError('tool_failed', problem);
  };
  const definition = {
    name,
    description: 'Not available now.',
    parameters: { type: 'object', properties: {} },
  };
  return { definition, effect: 'effect', given: true, check: refuse, run: refuse };
}

/** The system prompt speaks for the tenant, so only a server that it trusts gets a word there. */
function adviceOn({ server, instructions }: Reached): string {
  const parts = [server.description, server.preset && browserAdvice, server.trusted && instructions].filter(
    Boolean,
  );
  return parts.length > 0 ? [`# MCP server ${server.name}`, ...parts].join('\n\n') : '';
}
