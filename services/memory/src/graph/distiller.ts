import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { distilSessionJob, hasCode, messageOf, truncate } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { log, repeat } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { FastModel } from '../conversation/fast-model.ts';
import type { MemoryRow } from '../memories/memory-row.ts';
import { instructions, readFacts, toQuestion } from './distillation.ts';
import { GraphStore, type SessionRef } from './graph.store.ts';

const longestTranscript = 10_000;

/** Has the fast model read finished sessions, a few turns at a time. */
@Injectable()
export class Distiller implements OnModuleInit, OnModuleDestroy {
  private stop?: () => Promise<void>;

  constructor(
    private readonly store: GraphStore,
    private readonly model: FastModel,
    private readonly configs: ConfigsStore,
    private readonly jobs: Jobs,
  ) {}

  onModuleInit(): void {
    this.jobs.work(distilSessionJob, 4, (session) => this.distil(session));
    this.stop = repeat('sweeping for finished sessions', 1000, async () => {
      for (const due of await this.store.due())
        this.jobs.wake(distilSessionJob, due, { jobId: `${due.tenant}-${due.session}` });
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.stop?.();
  }

  private async distil(session: SessionRef): Promise<void> {
    const { turns: due, known } = await this.store.next(session);
    if (due.length === 0) return;
    if (!(await this.configs.latest(session.tenant)).settings.memory.graph.enabled)
      return this.store.store(session, due, []);
    const turns = thatFit(due);
    try {
      const answer = await this.model.ask(session, instructions, toQuestion(turns, known));
      await this.store.store(session, turns, readFacts(answer, turns));
    } catch (error) {
      // A parser's message would quote the answer, and so the conversation.
      const cause = error instanceof SyntaxError ? 'the answer is not JSON' : messageOf(error);
      log.warn({ tenant: session.tenant, session: session.session, cause }, 'put off distilling a session');
      await this.store.postpone(session, hasCode(error, 'budget_exceeded') || hasCode(error, 'no_model'));
    }
  }
}

function thatFit(turns: MemoryRow[]): MemoryRow[] {
  let room = longestTranscript;
  return turns
    .map((turn) => ({ ...turn, content: truncate(turn.content, longestTranscript) }))
    .filter(({ content }) => (room -= content.length) >= 0);
}
