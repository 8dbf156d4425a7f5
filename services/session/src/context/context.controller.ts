import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  addUsage,
  agents,
  featureOptions,
  getSessionContext,
  type InputOf,
  noUsage,
  type Reply,
  scopeOf,
} from '@tenon/contracts';
import { ConfigsStore, DocumentsStore } from '@tenon/tenancy';
import { standing } from '../loop/history.ts';
import { assumedWindow, budgetOf, usualDensity } from './compaction/budget.ts';
import { ContextStore } from './context.store.ts';
import { conversationOf, lastCount, tokensOf } from './conversation.ts';
import { Windows } from './windows.ts';

@Controller()
export class ContextController {
  constructor(
    private readonly store: ContextStore,
    private readonly configs: ConfigsStore,
    private readonly documents: DocumentsStore,
    private readonly windows: Windows,
  ) {}

  @Handle(getSessionContext)
  async get({ caller, params }: InputOf<typeof getSessionContext>): Reply<typeof getSessionContext> {
    const { session, history, compactions, usage } = await this.store.read(scopeOf(caller), params.id);
    const config = await this.configs.latest(caller.tenant);
    const agent = await this.documents.find(agents, config.id, session.agent, session.revision ?? undefined);
    const model = session.model ?? agent?.model ?? null;
    const { ref, context } = await this.windows.of(config, model, AbortSignal.timeout(10_000));

    const options = agent && featureOptions(agent, 'compaction');
    const usual = { window: context ?? assumedWindow, density: usualDensity, fixed: 0 };
    const caps = options && budgetOf({ ...usual, maxOutput: agent.limits.max_output_tokens }, options).caps;
    const left = standing(history);
    const messages = conversationOf(left, caps);
    const counted = lastCount(left, messages);
    const tokens = Math.max(
      tokensOf(messages),
      counted ? counted.input + counted.output + tokensOf(messages.slice(counted.index + 1)) : 0,
    );
    return {
      model: ref ?? null,
      window: context ?? null,
      tokens,
      share: context ? Math.round((tokens / context) * 1000) / 1000 : null,
      messages: messages.length,
      compactions,
      compacted_through: left.compacted?.through_seq ?? null,
      usage: usage.reduce(addUsage, noUsage),
    };
  }
}
