import { Injectable } from '@nestjs/common';
import { type McpOutcome, mcpServers, notFound, type ToolResult } from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { SentFiles } from '../../files/sent-files.ts';
import type { RunContext } from '../../loop/run.ts';
import type { ToolCall } from '../../loop/tool.ts';
import { browserAsks } from '../browser-preset.ts';
import { describeFailure, type SendOptions, type Upstream, Upstreams } from '../upstreams.ts';
import { type Entry, requestFor } from './entries.ts';
import type { EntryTool } from './overflow.ts';
import { type Binary, toToolResult } from './results.ts';

/** Sends a run's call to its MCP server, and makes a tool's result of what comes back. */
@Injectable()
export class McpCalls {
  constructor(
    private readonly upstreams: Upstreams,
    private readonly files: SentFiles,
    private readonly configs: ConfigsStore,
  ) {}

  toTool(run: RunContext, entry: Entry, shownAs: string = entry.alias): EntryTool {
    const { upstream, tool, name, effect } = entry;
    return {
      definition: { name: shownAs, description: tool.description, parameters: tool.parameters },
      effect,
      given: true,
      // The proxy checks the arguments: a stranger's schema is not run in the control plane.
      check: () => {},
      judgedAs: (input) => ({
        name,
        input,
        effect,
        alwaysAsks: upstream.spec.preset === 'browser' && browserAsks(tool.name, input),
      }),
      run: (call) => this.send(run, entry, call),
      recover: async ({ call_id }) =>
        this.toResult(
          run,
          entry,
          call_id,
          await this.upstreams.recover(upstream, call_id, following(run, call_id)),
        ),
    };
  }

  async send(run: RunContext, entry: Entry, { call_id, input }: ToolCall): Promise<ToolResult> {
    const request = { ...requestFor(entry, input), call_id: entry.effect === 'effect' ? call_id : undefined };
    const outcome = await this.upstreams.send(
      await this.asItIsNow(run, entry.upstream),
      request,
      following(run, call_id),
    );
    return this.toResult(run, entry, call_id, outcome);
  }

  /** Disabling a server or changing its secret holds for the next call, also in a run that began before. */
  private async asItIsNow(run: RunContext, upstream: Upstream): Promise<Upstream> {
    const { config, spec } = upstream;
    if (run.rulesVersion.config_version <= config.version) return upstream;
    const latest = await this.configs.at(config.id, run.rulesVersion.config_version);
    const server = latest.all(mcpServers).get(spec.name) ?? notFound('mcp server', spec.name);
    return this.upstreams.open(latest, server, run.session.owner);
  }

  private async toResult(
    run: RunContext,
    { upstream, method, effect }: Entry,
    call_id: string,
    outcome: McpOutcome,
  ): Promise<ToolResult> {
    if ('result' in outcome) {
      const result = await toToolResult(method, outcome.result, (binary) => this.keep(run, call_id, binary));
      return run.options.keep_raw ? { ...result, raw: outcome.result } : result;
    }
    const output = describeFailure(upstream.spec.name, outcome.failure);
    if (run.signal.aborted) return { status: 'cancelled', output };
    if (outcome.failure.kind !== 'interrupted' || effect === 'read') return { status: 'error', output };
    return {
      status: 'unknown',
      output: `${output} Whether the call took effect is unknown. Check before repeating it.`,
    };
  }

  /** The call has taken effect by now, so a file that cannot be kept must not make it read as failed. */
  private async keep(run: RunContext, call_id: string, binary: Binary): Promise<string> {
    const fate = await this.files.send(run, call_id, binary).then(
      ({ file_id }) => `handed to the user as ${file_id}`,
      (error: unknown) => `not kept: ${toFailure(error).message}`,
    );
    return `[${binary.media_type}, ${binary.bytes.length} bytes, ${fate}]`;
  }
}

function following(run: RunContext, call_id: string): SendOptions {
  return {
    signal: run.signal,
    onChunk: (text) => run.emit({ type: 'tool.output', data: { call_id, text } }),
  };
}
