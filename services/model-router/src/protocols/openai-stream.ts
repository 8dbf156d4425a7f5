import { type AssistantPart, newId } from '@tenon/contracts';
import type OpenAI from 'openai';
import {
  type Assembled,
  type Assembler,
  noTokens,
  type OutputChunk,
  tokenCount,
  type Tokens,
} from './protocol.ts';
import { parseEvent, ProviderFailure } from './provider-failure.ts';
import { type StreamedCall, toToolCall } from './tool-arguments.ts';

/** Looser than OpenAI's own types: compatible servers leave fields out, send null, and add their own. */
interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | null } | null;
  extra_content?: unknown;
}

interface Delta {
  content?: string | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  tool_calls?: CallDelta[] | null;
}

interface Chunk {
  error?: unknown;
  choices?:
    | {
        delta?: Delta | null;
        finish_reason?: string | null;
        logprobs?: OpenAI.ChatCompletionChunk.Choice['logprobs'];
      }[]
    | null;
  usage?: (Partial<OpenAI.CompletionUsage> & { prompt_cache_hit_tokens?: number }) | null;
}

type Counts = Record<'prompt' | 'completion' | 'total' | 'cached' | 'written', number>;

export class OpenAiAssembler implements Assembler {
  tokens: Tokens = noTokens;
  reported: boolean = false;
  private counts: Counts = { prompt: 0, completion: 0, total: 0, cached: 0, written: 0 };
  private text = '';
  private reasoning = '';
  private reasoningField?: string;
  private readonly calls: (StreamedCall & { index?: number | null })[] = [];
  private firstToken?: Assembled['first_token'];
  private finishReason?: string;
  private sawEndMarker = false;

  constructor(private readonly emit: (chunk: OutputChunk) => void) {}

  push(data: string): void {
    if (data === '[DONE]') {
      this.sawEndMarker = true;
      this.reported = this.tokens !== noTokens;
      return;
    }
    const { error, choices, usage } = parseEvent<Chunk>(data);
    if (usage) this.countTokens(usage);
    if (error) throw ProviderFailure.fromStream(error);
    const choice = choices?.[0];
    if (choice?.delta) this.addDelta(choice.delta);
    this.firstToken ??= choice?.logprobs?.content?.[0]?.top_logprobs;
    if (choice?.finish_reason) this.finishReason = choice.finish_reason;
    // Some servers count as they go, and such a count is not final if the stream then breaks.
    if (usage && this.finishReason) this.reported = true;
  }

  finish(): Assembled {
    const hasContent = this.text !== '' || this.calls.length > 0;
    if (this.finishReason === 'error' || (!this.finishReason && !(this.sawEndMarker && hasContent))) {
      throw new ProviderFailure(
        hasContent ? 'a stream that ended before its answer did' : 'a stream with no answer in it',
      );
    }
    const cutOff = this.finishReason === 'length';
    const parts: AssistantPart[] = [];
    if (this.reasoning)
      parts.push({ type: 'reasoning', text: this.reasoning, opaque: { field: this.reasoningField } });
    if (this.text) parts.push({ type: 'text', text: this.text });
    parts.push(...this.calls.map((call) => toToolCall(call, cutOff && call === this.calls.at(-1))));

    if (this.calls.length > 0) return { parts, stop_reason: 'tool_calls', cut_off: cutOff || undefined };
    if (this.finishReason === 'content_filter') return { parts, stop_reason: 'refusal' };
    return { parts, stop_reason: cutOff ? 'length' : 'end', first_token: this.firstToken };
  }

  private addDelta(delta: Delta): void {
    const reasoning = delta.reasoning_content || delta.reasoning;
    if (reasoning) {
      this.reasoning += reasoning;
      this.reasoningField = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
      this.emit({ type: 'reasoning', text: reasoning });
    }
    const text = delta.content || delta.refusal;
    if (text) {
      this.text += text;
      this.emit({ type: 'text', text });
    }
    for (const fragment of delta.tool_calls ?? []) {
      const call = this.callFor(fragment);
      // `||`, not `??`: an empty id or name on a later fragment means absent.
      call.id ||= fragment.id || undefined;
      call.name ||= fragment.function?.name || '';
      call.arguments += fragment.function?.arguments ?? '';
      if (fragment.extra_content) call.opaque = { extra_content: fragment.extra_content };
      this.relay(call, fragment.function?.arguments ?? '');
    }
  }

  /** A call is announced once it has a name, with whatever arguments came before that. */
  private relay(call: StreamedCall, added: string): void {
    if (!call.name) return;
    const index = this.calls.indexOf(call);
    const text = call.call_id ? added : call.arguments;
    if (!call.call_id) {
      call.call_id = newId('call');
      this.emit({ type: 'tool_call', index, call_id: call.call_id, provider_id: call.id, name: call.name });
    }
    if (text) this.emit({ type: 'tool_arguments', index, text });
  }

  /** A new id opens a call whatever its index, and so does a new index. Anything else continues one. */
  private callFor({ id, index, function: named }: CallDelta): StreamedCall {
    const atIndex = index == null ? this.calls : this.calls.filter((call) => call.index === index);
    const last = atIndex.at(-1);
    const known = id ? (atIndex.findLast((call) => call.id === id) ?? (last?.id ? undefined : last)) : last;
    const renamed = !id && named?.name && known?.name && named.name !== known.name;
    if (known && !renamed) return known;
    const opened = { index, name: '', arguments: '' };
    this.calls.push(opened);
    return opened;
  }

  /** `prompt_tokens` includes the cached ones. A count that is present replaces the earlier one. */
  private countTokens(usage: NonNullable<Chunk['usage']>): void {
    const details = usage.prompt_tokens_details;
    this.counts = {
      prompt: tokenCount(usage.prompt_tokens) ?? this.counts.prompt,
      completion: tokenCount(usage.completion_tokens) ?? this.counts.completion,
      total: tokenCount(usage.total_tokens) ?? 0,
      cached: tokenCount(details?.cached_tokens ?? usage.prompt_cache_hit_tokens) ?? this.counts.cached,
      written: tokenCount(details?.cache_write_tokens) ?? this.counts.written,
    };
    const { prompt, completion, total, cached, written } = this.counts;
    this.tokens = {
      input_tokens: Math.max(prompt - cached - written, 0),
      // Gemini bills thinking as output, but counts it only in the total.
      output_tokens: Math.max(completion, prompt > 0 ? total - prompt : 0),
      cache_read_tokens: cached,
      cache_write_tokens: written,
    };
  }
}
