import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import {
  createJudgement,
  type InputOf,
  listDecisions,
  type Reply,
  summarizeDecisions,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { DecisionsStore } from './decisions.store.ts';
import { type Asking, Inquirer } from './inquirer.ts';
import { hasJudge } from './modes.ts';

@Controller()
export class DecisionsController {
  constructor(
    private readonly store: DecisionsStore,
    private readonly configs: ConfigsStore,
    private readonly inquirer: Inquirer,
  ) {}

  @Handle(listDecisions)
  list({ caller, query }: InputOf<typeof listDecisions>): Reply<typeof listDecisions> {
    return this.store.list(caller, query);
  }

  @Handle(summarizeDecisions)
  async summarize({ caller, query }: InputOf<typeof summarizeDecisions>): Reply<typeof summarizeDecisions> {
    return { data: await this.store.summarize(caller.tenant, query.days) };
  }

  @Handle(createJudgement)
  async judge(
    { caller, body }: InputOf<typeof createJudgement>,
    { signal }: CallContext,
  ): Reply<typeof createJudgement> {
    const { model, answers: style, ...inquiry } = body;
    const config = await this.configs.latest(caller.tenant);
    if (!model && !hasJudge(config))
      throw new TenonError(
        'invalid_request',
        'model: name one, since the settings have neither models.judge nor judge.service.',
      );
    const asking: Asking = {
      caller,
      config,
      origin: {},
      signal,
      model,
      style,
      spent: { model: null, cost_usd: 0 },
    };
    const started = performance.now();
    const answers = await this.inquirer.ask(asking, inquiry);
    const latency_ms = Math.round(performance.now() - started);
    return { answers, latency_ms, cost_usd: asking.spent.cost_usd, model: asking.spent.model ?? '' };
  }
}
