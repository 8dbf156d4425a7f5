import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  agentPrefix,
  type Caller,
  countMessageTokens,
  createChatCompletion,
  createEmbeddings,
  createMessage,
  createResponse,
  describeModel,
  embedTexts,
  estimatePrompt,
  type InputOf,
  type Reply,
  type RouteRequest,
  TenonError,
} from '@tenon/contracts';
import { Authenticator } from '../access/authenticator.ts';
import { onClosed } from '../http/event-stream.ts';
import { type Exchange, Respond } from '../http/respond.ts';
import { AgentAnswers } from './agents/agent-answers.ts';
import { chatDialect } from './chat/chat-answer.ts';
import { readChat } from './chat/chat-request.ts';
import { Delivery } from './delivery.ts';
import type { Dialect, Question } from './dialect.ts';
import { anthropicError, asFromProvider, openAiError } from './errors.ts';
import { messagesDialect } from './messages/messages-answer.ts';
import { readConversation, readMessages } from './messages/messages-request.ts';
import { responsesDialect } from './responses/responses-answer.ts';
import { readResponses } from './responses/responses-request.ts';
import { RoutedAnswers } from './routed-answers.ts';

type Answered = Promise<Record<string, unknown> | undefined>;

/** OpenAI's and Anthropic's endpoints. Each reads its request into a question, and writes the answer back. */
@Controller()
export class CompatibleController {
  constructor(
    private readonly routed: RoutedAnswers,
    private readonly agents: AgentAnswers,
    private readonly authenticator: Authenticator,
    private readonly bus: Bus,
  ) {}

  @Respond(createChatCompletion, openAiError)
  chat(input: InputOf<typeof createChatCompletion>, exchange: Exchange): Answered {
    return this.answer(input, exchange, readChat(input.body), chatDialect(input.body));
  }

  @Respond(createResponse, openAiError)
  respond(input: InputOf<typeof createResponse>, exchange: Exchange): Answered {
    return this.answer(input, exchange, readResponses(input.body), responsesDialect(input.body));
  }

  @Respond(createMessage, anthropicError)
  message(input: InputOf<typeof createMessage>, exchange: Exchange): Answered {
    const { id, headers } = exchange.request;
    void exchange.reply.header('request-id', id);
    const question = readMessages(input.body, headers['anthropic-beta']?.toString());
    return this.answer(input, exchange, question, messagesDialect);
  }

  @Respond(countMessageTokens, anthropicError)
  async count(
    { caller, body }: InputOf<typeof countMessageTokens>,
    exchange: Exchange,
  ): Reply<typeof countMessageTokens> {
    const model = { tenant: caller.tenant, model: body.model };
    if (!body.model.startsWith(agentPrefix))
      await this.whileWanted(caller, exchange, (signal) => this.bus.call(describeModel, model, { signal }));
    return { input_tokens: estimatePrompt(readConversation(body)) };
  }

  @Respond(createEmbeddings, openAiError)
  async embed(
    { caller, body }: InputOf<typeof createEmbeddings>,
    exchange: Exchange,
  ): Reply<typeof createEmbeddings> {
    const { model, input, dimensions, encoding_format, ...fields } = body;
    const request = {
      caller,
      origin: {},
      model,
      texts: [input].flat(),
      dimensions: dimensions ?? undefined,
      fields,
    };
    const answer = await this.whileWanted(caller, exchange, (signal) =>
      this.bus.call(embedTexts, request, { signal, timeoutMs: Infinity }),
    );
    const data = answer.vectors.map((vector, index) => ({
      object: 'embedding' as const,
      index,
      embedding:
        encoding_format === 'base64'
          ? Buffer.from(Float32Array.from(vector).buffer).toString('base64')
          : vector,
    }));
    const tokens = answer.usage.input_tokens;
    return {
      object: 'list',
      model: answer.model,
      data,
      usage: { prompt_tokens: tokens, total_tokens: tokens },
    };
  }

  private async answer(
    { caller, idempotencyKey }: Pick<RouteRequest, 'caller' | 'idempotencyKey'>,
    exchange: Exchange,
    question: Question,
    dialect: Dialect,
  ): Answered {
    const delivery = new Delivery(question, dialect, exchange.reply);
    try {
      const result = await this.whileWanted(caller, exchange, (signal) =>
        question.model.startsWith(agentPrefix)
          ? this.agents.answer({ caller, idempotencyKey, exchange, question, delivery, signal })
          : this.routed.answer(caller, question, delivery, signal),
      );
      return delivery.finish(result);
    } catch (error) {
      return delivery.fail(error);
    }
  }

  /** The signal aborts when the client leaves, when its key stops being valid, and when the work fails. */
  private async whileWanted<T>(
    caller: Caller,
    { reply, credential }: Exchange,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const stop = new AbortController();
    const unwatch = this.authenticator.watch(credential, caller, (error) => stop.abort(error));
    onClosed(reply, () => {
      if (!reply.raw.writableEnded) stop.abort(new TenonError('cancelled', 'The client has left.'));
    });
    try {
      return await work(stop.signal);
    } catch (error) {
      stop.abort(new TenonError('cancelled', 'The request has failed.'));
      throw asFromProvider(error, reply);
    } finally {
      unwatch();
    }
  }
}
