import { Injectable } from '@nestjs/common';
import {
  cleanJson,
  cleanText,
  type ModelAnswer,
  type ModelChunk,
  type ModelRequest,
  type Prompt,
  TenonError,
} from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { pause } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import type { ProviderRequest } from '../protocols/protocol.ts';
import { protocols } from '../protocols/protocols.ts';
import { ProviderFailure } from '../protocols/provider-failure.ts';
import { chooseTarget, type Target } from '../providers/catalogue.ts';
import { UsageStore } from '../usage/usage.store.ts';
import { streamEvents } from './stream-events.ts';

const maxAttempts = 3;
const longestWaitMs = 30_000;

type Emit = (chunk: ModelChunk) => void;

/** One model call. This is the only layer that retries a provider's failures. */
@Injectable()
export class CallsService {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly egress: Egress,
    private readonly usage: UsageStore,
  ) {}

  async call(request: ModelRequest, signal: AbortSignal, emit: Emit): Promise<ModelAnswer> {
    const { caller, config_version } = request;
    const config = await (config_version
      ? this.configs.at(caller.tenant, config_version)
      : this.configs.latest(caller.tenant));
    const target = chooseTarget(config, request.model);
    const outgoing = protocols[target.provider.protocol].request(target, request.prompt as Prompt);

    for (let attempt = 1; ; attempt++) {
      try {
        return await this.attempt(request, target, outgoing, signal, emit);
      } catch (error) {
        if (!(error instanceof ProviderFailure)) throw error;
        const waitMs = error.retryAfterMs ?? 250 * 2 ** attempt * (0.5 + Math.random() / 2);
        if (!error.retryable || attempt === maxAttempts || waitMs > longestWaitMs) {
          const message = `${target.ref} at ${outgoing.url.origin}${outgoing.url.pathname} failed with ${error.message}`;
          throw new TenonError('provider_error', cleanText(config.redact(message)), { status: error.status });
        }
        emit({ type: 'reset' });
        await pause(waitMs, signal);
      }
    }
  }

  private async attempt(
    request: ModelRequest,
    target: Target,
    outgoing: ProviderRequest,
    signal: AbortSignal,
    emit: Emit,
  ): Promise<ModelAnswer> {
    const assembler = protocols[target.provider.protocol].assembler(emit);
    let answer: Pick<ModelAnswer, 'parts' | 'stop_reason'>;
    try {
      await streamEvents(this.egress.dispatcher(target.allow), outgoing, signal, (data) =>
        assembler.push(data),
      );
      answer = cleanJson(assembler.finish());
    } catch (error) {
      await this.usage.record(request, target, assembler.tokens, signal.aborted ? 'cancelled' : 'failed');
      throw error;
    }
    return {
      ...answer,
      model: target.ref,
      usage: await this.usage.record(request, target, assembler.tokens, 'completed'),
    };
  }
}
