import { type Attributes, SpanKind, trace } from '@opentelemetry/api';
import type { ModelAnswer, Prompt, RawMessage, Usage } from '@tenon/contracts';
import { capturesContent, counter, histogramOfSeconds, inSpan } from '@tenon/runtime';
import type { Target } from '../providers/catalogue.ts';
import type { Charge } from '../usage/ledger.ts';
import type { Call, Errand } from './call.ts';

const requests = counter('tenon_model_requests', 'Requests to providers, retries included, by outcome');
const tokens = counter('tenon_model_tokens', 'Tokens, by kind');
const cost = counter('tenon_model_cost_usd', 'Cost at the configured prices');
const firstToken = histogramOfSeconds(
  'tenon_model_first_token_seconds',
  'From a request to its first output',
);

/** One request to a provider, as a span in OpenTelemetry's GenAI conventions. */
export function inProviderSpan<T>(
  call: Call,
  { target, streams }: Errand,
  send: () => Promise<T>,
): Promise<T> {
  const operation = streams ? 'chat' : 'embeddings';
  const attributes = {
    'gen_ai.operation.name': operation,
    'gen_ai.provider.name': target.provider.protocol,
    'gen_ai.request.model': target.id,
    'gen_ai.conversation.id': call.origin?.session_id,
  };
  return inSpan(`${operation} ${target.id}`, { kind: SpanKind.CLIENT, attributes }, send);
}

/** Returns what to call at each piece of output. */
export function timeFirstToken(target: Target): () => void {
  let sentAt: number | undefined = performance.now();
  return () => {
    if (sentAt) firstToken.record((performance.now() - sentAt) / 1000, labelsOf(target));
    sentAt = undefined;
  };
}

export function countRequest(target: Target, outcome: Charge['outcome'], usage: Usage): void {
  const labels = labelsOf(target);
  requests.add(1, { ...labels, outcome });
  cost.add(usage.cost_usd, labels);
  for (const kind of ['input', 'output', 'cache_read', 'cache_write'] as const)
    tokens.add(usage[`${kind}_tokens`], { ...labels, kind });
  trace.getActiveSpan()?.setAttributes({
    // The conventions count cached tokens as input too.
    'gen_ai.usage.input_tokens': usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens,
    'gen_ai.usage.output_tokens': usage.output_tokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cache_read_tokens,
    'gen_ai.usage.cache_creation.input_tokens': usage.cache_write_tokens,
  });
}

/** Puts the conversation on the span of the whole call, if the operator has asked for that. */
export function traceContent(prompt: Prompt<RawMessage>, { parts, stop_reason }: ModelAnswer): void {
  if (!capturesContent) return;
  const output = { ...toTraced({ role: 'assistant', parts }), finish_reason: stop_reason };
  trace.getActiveSpan()?.setAttributes({
    'gen_ai.system_instructions': JSON.stringify([{ type: 'text', content: prompt.system }]),
    'gen_ai.input.messages': JSON.stringify(prompt.messages.map(toTraced)),
    'gen_ai.output.messages': JSON.stringify([output]),
  });
}

/** The operator names its own providers, so those names are bounded. */
function labelsOf({ offered, provider }: Target): Attributes {
  return { provider: offered ? provider.name : 'tenant' };
}

function toTraced(message: RawMessage): object {
  const parts =
    message.role === 'tool'
      ? message.results.map(({ call_id, output }) => ({
          type: 'tool_call_response',
          id: call_id,
          response: output,
        }))
      : message.parts.map(toTracedPart);
  return { role: message.role, parts };
}

function toTracedPart(part: Exclude<RawMessage, { role: 'tool' }>['parts'][number]): object {
  if (part.type === 'tool_call')
    return { type: 'tool_call', id: part.call_id, name: part.name, arguments: part.input };
  return 'text' in part ? { type: part.type, content: part.text } : { type: part.type };
}
