import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { addUsage, type Caller, callModel, type ModelAnswer, relayModel } from '@tenon/contracts';
import type { Delivery, Result } from './delivery.ts';
import type { Question } from './dialect.ts';

/** Answers a question with a model. Each choice is a call of its own, so that each has its own budget hold. */
@Injectable()
export class RoutedAnswers {
  constructor(private readonly bus: Bus) {}

  async answer(caller: Caller, question: Question, delivery: Delivery, signal: AbortSignal): Promise<Result> {
    const request = { caller, model: question.model, prompt: question.prompt, origin: {} };
    const options = { signal, timeoutMs: Infinity };
    const call = (_: unknown, choice: number): Promise<ModelAnswer> =>
      question.stream
        ? this.bus.call(relayModel, request, {
            ...options,
            onChunk: (chunks) => delivery.add(chunks, choice),
          })
        : this.bus.call(callModel, { ...request, quiet: true }, options);

    const answers = await Promise.all(Array.from({ length: question.choices }, call));
    const [{ model, notices }] = answers as [ModelAnswer];
    const usage = answers.map((answer) => answer.usage).reduce(addUsage);
    delivery.head.model = model;
    return { answers, usage, tenon: { cost_usd: usage.cost_usd, notices } };
  }
}
