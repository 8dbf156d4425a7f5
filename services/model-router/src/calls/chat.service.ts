import { Injectable } from '@nestjs/common';
import {
  type ModelAnswer,
  type ModelRequest,
  type Passthrough,
  TenonError,
  type Usage,
} from '@tenon/contracts';
import type { CatalogueEntry } from '../providers/catalogue.ts';
import { ChatErrand } from './chat-errand.ts';
import { Fallbacks } from './fallbacks.ts';
import { OpenCalls } from './open-calls.ts';
import type { Outlet } from './outlets.ts';
import { traceContent } from './telemetry.ts';

/** Below this, a chat template's overhead and a poor estimate can explain any difference. */
const shortestTruncated = 2048;

@Injectable()
export class ChatService {
  constructor(
    private readonly calls: OpenCalls,
    private readonly fallbacks: Fallbacks,
  ) {}

  call(request: ModelRequest, signal: AbortSignal, outlet: Outlet): Promise<ModelAnswer> {
    const { prompt } = request;
    return this.calls.run(request, signal, async (call) => {
      const first = call.catalogue.chatModel(request);
      checkPassthrough(first, prompt.passthrough);
      const { chain, missing } = call.catalogue.chainFrom(first);
      const able = chain.filter((entry) => understands(entry, prompt.passthrough));

      let errand!: ChatErrand;
      const { result, usage, estimated, target } = await this.fallbacks.deliver(
        call,
        { chain: able, missing },
        (next) => (errand = new ChatErrand(next, prompt, first.ref, outlet)),
      );
      const notices = [...errand.notices, ...(estimated ? [] : noticeOfTruncation(errand, usage))];
      const answer = { ...result, model: target.ref, usage, ...(notices.length > 0 && { notices }) };
      traceContent(prompt, answer);
      return answer;
    });
  }
}

function understands({ provider }: CatalogueEntry, passthrough?: Passthrough): boolean {
  return !passthrough?.only || passthrough.protocol === provider.protocol;
}

function checkPassthrough(entry: CatalogueEntry, passthrough?: Passthrough): void {
  if (Number(passthrough?.fields?.n ?? 1) !== 1)
    throw new TenonError('invalid_request', 'n: a call gives one answer. Make a call for each.');
  if (understands(entry, passthrough)) return;
  const { ref, provider } = entry;
  throw new TenonError(
    'invalid_request',
    `${passthrough?.only}: ${ref} speaks the ${provider.protocol} protocol, which cannot express this.`,
  );
}

/** Ollama answers a prompt that is over its window by silently dropping the start. Only the count shows it. */
function noticeOfTruncation(errand: ChatErrand, usage: Usage): string[] {
  const counted = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
  // Spares most calls the estimate, which is never above the length.
  if (errand.json.length < Math.max(shortestTruncated, counted * 2)) return [];
  const sent = errand.estimateInput();
  if (sent < shortestTruncated || counted * 2 > sent) return [];
  return [
    `${errand.target.ref} counted ${counted} prompt tokens of about ${sent}, so it may have cut the prompt. Set the model's context to the window that its server really has.`,
  ];
}
