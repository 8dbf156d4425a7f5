import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  digestMemories,
  featureOptions,
  type FoundMemory,
  memoryTools,
  messageOf,
  recallMemories,
  saveMemory,
  type ToolResult,
} from '@tenon/contracts';
import { log, sha256, whileUnavailable } from '@tenon/runtime';
import type { Feature, Setup } from '../loop/feature.ts';
import { eventsOf } from '../loop/history.ts';
import type { RunContext } from '../loop/run.ts';
import { defineTool, type Tool, type ToolCall } from '../loop/tool.ts';
import { SessionsStore } from '../sessions/sessions.store.ts';
import { inSession } from './in-session.ts';

const memoryRestartMs = 15_000;
const digestMs = 2000;

/** The memory tools, and the digest that a session's first turn gets. */
@Injectable()
export class Recall implements Feature {
  private readonly search: Tool = defineTool('memory_search', memoryTools.memory_search, {
    run: async ({ input }, run) => {
      const request = { ...inSession(run), ...input, passages: 3 };
      const { data, notices } = await patiently(run, () =>
        this.bus.call(recallMemories, request, { signal: run.signal }),
      );
      const shown = await this.withinReach(run, data);
      const found = shown.length > 0 ? shown.map(describe) : ['No memory matches.'];
      return { status: 'ok', output: [...notices, ...found].join('\n\n') };
    },
  });

  private readonly tools: Tool[] = [
    this.search,
    defineTool('memory_save', memoryTools.memory_save, { run: (call, run) => this.save(call, run, false) }),
    defineTool('memory_save_team', memoryTools.memory_save_team, {
      run: (call, run) => this.save(call, run, true),
    }),
  ];

  constructor(
    private readonly bus: Bus,
    private readonly sessions: SessionsStore,
  ) {}

  beforeRun(run: RunContext, setup: Setup): void {
    if (featureOptions(run.agent, 'memory')) setup.tools.push(...this.tools);
  }

  /** A turn is never failed for its digest. */
  async beforeModel(run: RunContext, setup: Setup): Promise<undefined> {
    if (!wantsDigest(run) || !setup.tools.includes(this.search)) return;
    try {
      const text = await this.bus.call(digestMemories, inSession(run), {
        signal: run.signal,
        timeoutMs: digestMs,
      });
      if (text)
        run.record({
          type: 'context.added',
          data: { source: 'memory', text: run.config.redact(text), leads: true },
        });
    } catch (error) {
      run.signal.throwIfAborted();
      log.warn({ run: run.id, cause: messageOf(error) }, 'went on without a memory digest');
    }
  }

  /** A user token must not read, by way of memory, its user's conversations with agents that it does not name. */
  private async withinReach(
    { caller: { token }, scope }: RunContext,
    found: FoundMemory[],
  ): Promise<FoundMemory[]> {
    if (!token) return found;
    const sources = found.flatMap(({ source }) => source?.session_id ?? []);
    const reached = await this.sessions.withAgents(scope, sources, token.agents);
    return found.filter(
      ({ scope: of, kind, source }) =>
        of === 'team' ||
        kind === 'note' ||
        kind === 'document' ||
        (source !== null && reached.has(source.session_id)),
    );
  }

  private async save(
    { call_id, input }: ToolCall<{ content: string }>,
    run: RunContext,
    team: boolean,
  ): Promise<ToolResult> {
    // The same when the call is repeated after a crash. It begins like the run's id, which sorts by time.
    const id = `mem${run.id.slice(3, 15)}${sha256(run.id + call_id).slice(0, 16)}`;
    const request = { ...inSession(run), id, content: input.content, team };
    const { scope } = await patiently(run, () => this.bus.call(saveMemory, request, { signal: run.signal }));
    return { status: 'ok', output: `Saved to ${scope} memory.` };
  }
}

function wantsDigest(run: RunContext): boolean {
  const { digest } = run.config.settings.memory;
  return (
    (run.config.keepsMemories || digest.conversation) &&
    digest.max_characters > 0 &&
    run.kind === 'agent' &&
    // It sums up the conversations with every agent.
    !run.caller.token &&
    isFirstTurn(run) &&
    featureOptions(run.agent, 'memory')?.digest === true &&
    eventsOf(run, 'message.assistant').length === 0 &&
    !eventsOf(run, 'context.added').some(({ data }) => data.source === 'memory')
  );
}

/** The count of runs also covers those that queue behind this one, so the history decides. */
function isFirstTurn({ id, session, history }: RunContext): boolean {
  return (
    !session.forked_from &&
    history.every(({ run_id, type }) => run_id === id || (run_id === null && type.startsWith('message.')))
  );
}

function patiently<T>({ signal }: RunContext, work: () => Promise<T>): Promise<T> {
  return whileUnavailable({ forMs: memoryRestartMs, signal }, work);
}

function describe({ scope, kind, at, metadata, source, content }: FoundMemory): string {
  const name = typeof metadata.name === 'string' ? metadata.name : source?.session_id;
  return `[${[`${scope} ${kind}`, at.slice(0, 10), name].filter(Boolean).join(', ')}]\n${content}`;
}
