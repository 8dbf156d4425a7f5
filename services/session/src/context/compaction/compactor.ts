import { Injectable } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import type { Compacted, CompactionOptions } from '@tenon/contracts';
import { frameOf } from '../../delegation/frame/frame.ts';
import { Features } from '../../features/features.ts';
import { VerbatimCompaction } from '../../judge/context/verbatim-compaction.ts';
import type { Setup } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';
import { Permissions } from '../../permissions/permissions.ts';
import { conversationOf, tokensOf } from '../conversation.ts';
import { clip } from './clip.ts';
import { chooseCut } from './cut.ts';
import type { Measure } from './measure.ts';
import { saveMemories } from './save-memories.ts';
import { summarize, type Summary } from './summarize.ts';
import { excerptsOf, transcriptOf } from './transcript.ts';

export type Order = CompactionOptions & Pick<Compacted, 'trigger'>;

/** One compaction: cut, save, summarise, record. Until the last step, a crash leaves the history as it was. */
@Injectable()
export class Compactor {
  constructor(
    private readonly modules: ModuleRef,
    private readonly permissions: Permissions,
    private readonly verbatim: VerbatimCompaction,
  ) {}

  /** `measured` must be of a committed history. Undefined if there is nothing to compact. */
  async compact(
    run: RunContext,
    setup: Setup,
    measured: Measure,
    order: Order,
  ): Promise<Compacted | undefined> {
    const { history, budget, used } = measured;
    // A provider that has refused the request knows better than the estimate, so something must go.
    const keep = { auto: budget.keep, overflow: Math.min(budget.keep, used / 3), manual: 0 }[order.trigger];
    const cut = chooseCut(history, { ...budget, keep }, order.trigger !== 'manual');
    if (!cut) return undefined;

    const transcript = transcriptOf(cut.rounds);
    const rounds = transcript.map((lines) => lines.join('\n'));
    const { summary: before = '', request: asked } = history.compacted ?? {};
    const earlier = asked ? `${before}\nUser: ${asked}` : before;
    let summary: Summary;
    if (order.summarize) {
      // Looked up late, since the features include the one that this serves.
      const loop = {
        tools: setup.tools,
        features: this.modules.get(Features).all,
        permissions: this.permissions,
      };
      if (order.save_memories) await saveMemories(run, rounds, budget, loop);
      const opening = earlier ? [`Earlier summary:\n${earlier}`] : [];
      summary =
        (await this.verbatim.of(run, [...opening, ...transcript.flat()], budget)) ??
        (await summarize(run, [...opening, ...rounds], budget, order.instructions ?? ''));
    } else summary = { summary: excerptsOf(earlier, transcript.flat(), budget.summary), method: 'excerpts' };

    const compacted: Compacted = {
      ...summary,
      through_seq: cut.through_seq,
      request: cut.request && clip(cut.request, budget.request),
      frame: frameOf(run.history),
      trigger: order.trigger,
      tokens_before: used,
      tokens_after: 0,
    };
    const events = history.events.filter(({ seq = Infinity }) => seq > cut.through_seq);
    compacted.tokens_after = tokensOf(conversationOf({ compacted, events }, budget.caps));
    run.record({ type: 'context.compacted', data: compacted });
    await run.commit();
    return compacted;
  }
}
