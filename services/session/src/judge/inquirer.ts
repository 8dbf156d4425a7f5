import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type AnswerStyle,
  type Attribution,
  callModel,
  type Inquiry,
  type JudgeAnswers,
  type Judgement,
  messageOf,
  type ModelAnswer,
  type Prompt,
  settingsKind,
  TenonError,
} from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import type { TenantConfig } from '@tenon/tenancy';
import getStream from 'get-stream';
import { checkAnswers, malformed, optionsOf } from './answers.ts';
import { jsonPrompt, readJsonAnswer } from './json-style.ts';
import { letterPrompt, readLogprobs } from './logprobs-style.ts';

const questionsPerRequest = 32;
const serviceAnswerBytes = 256 * 1024;

export interface Asking extends Pick<Attribution, 'caller' | 'origin'> {
  config: TenantConfig;
  signal: AbortSignal;
  /** Filled in as answers arrive, so that one that is malformed is still accounted for. */
  spent: Pick<Judgement, 'cost_usd'> & { model: string | null };
  /** Instead of the tenant's judge. */
  model?: string;
  style?: AnswerStyle;
}

/** Puts questions to whichever judge a tenant has, and returns answers that fit them, or throws. */
@Injectable()
export class Inquirer {
  constructor(
    private readonly bus: Bus,
    private readonly egress: Egress,
  ) {}

  async ask(asking: Asking, { state, questions }: Inquiry): Promise<JudgeAnswers> {
    const all = Object.entries(questions);
    const answers: JudgeAnswers = {};
    const batches = Array.from({ length: Math.ceil(all.length / questionsPerRequest) }, (_, index) =>
      Object.fromEntries(all.slice(index * questionsPerRequest, (index + 1) * questionsPerRequest)),
    );
    const asked = batches.map(async (batch) =>
      Object.assign(answers, await this.askBatch(asking, { state, questions: batch })),
    );
    await Promise.allSettled(asked);
    await Promise.all(asked);
    return answers;
  }

  private async askBatch(asking: Asking, inquiry: Inquiry): Promise<JudgeAnswers> {
    const { service, answers } = asking.config.settings.judge;
    if (service && !asking.model) return this.askService(asking, inquiry);
    if ((asking.style ?? answers) === 'json')
      return readJsonAnswer(inquiry, await this.askModel(asking, jsonPrompt(inquiry)));
    const each = Object.entries(inquiry.questions).map(async ([id, question]) => {
      const answer = await this.askModel(asking, letterPrompt(inquiry.state, question));
      return [id, readLogprobs(question, answer)] as const;
    });
    await Promise.allSettled(each);
    return Object.fromEntries(await Promise.all(each));
  }

  private async askModel(
    { caller, origin, config, signal, spent, model }: Asking,
    prompt: Prompt,
  ): Promise<ModelAnswer> {
    const request = {
      caller,
      origin: { ...origin, purpose: 'judge' },
      config_version: config.version,
      model: model ?? config.settings.models.judge,
      prompt,
      quiet: true,
    };
    const answer = await this.bus.call(callModel, request, { signal, timeoutMs: Infinity });
    spent.model = answer.model;
    spent.cost_usd += answer.usage.cost_usd;
    return answer;
  }

  private async askService(
    { config, signal, spent }: Asking,
    { state, questions }: Inquiry,
  ): Promise<JudgeAnswers> {
    const { url = '', api_key } = config.reveal(settingsKind, config.settings).judge.service ?? {};
    const offered = Object.entries(questions).map(([id, question]) => [
      id,
      question.type === 'choice' ? { ...question, criteria: optionsOf(question) } : question,
    ]);
    spent.model = 'service';
    const { origin, pathname, search } = new URL(url);
    const response = await this.egress
      .dispatcher(config.tenant.egress_allow)
      .request({
        origin,
        path: pathname + search,
        method: 'POST',
        headers: { 'content-type': 'application/json', authorization: api_key && `Bearer ${api_key}` },
        body: JSON.stringify({ state, questions: Object.fromEntries(offered) as object }),
        signal,
      })
      .catch((error: unknown) => {
        throw new TenonError('provider_error', `The judging service cannot be reached: ${messageOf(error)}`);
      });
    const text = await getStream(response.body, { maxBuffer: serviceAnswerBytes }).catch(() => '');
    if (response.statusCode !== 200)
      throw new TenonError('provider_error', `The judging service answered ${response.statusCode}.`);
    return checkAnswers(questions, parseJson(text)?.answers);
  }
}

function parseJson(text: string): { answers?: unknown } | null {
  try {
    return JSON.parse(text) as { answers?: unknown } | null;
  } catch {
    throw malformed('it is not JSON of at most 256 KiB');
  }
}
