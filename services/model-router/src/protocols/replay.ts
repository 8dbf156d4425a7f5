import type { AssistantPart, Prompt, RawMessage, ToolCallPart } from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';

/**
 * The history as one model may see it. Signatures are bound to the model and to all that came before
 * them, so only the latest unbroken run of this model's answers in this epoch keeps its opaque fields.
 * An answer that names no model is a client's, and counts as given by the model that it `asked` for.
 * Each call gets an id that is unique and fits `validId`: its provider's own if that one will do.
 */
export function replayFor(
  model: string,
  { messages, epoch }: Prompt<RawMessage>,
  validId: RegExp,
  asked: string = model,
): RawMessage[] {
  const lastForeign = messages.findLastIndex(
    (message) =>
      message.role === 'assistant' && ((message.model ?? asked) !== model || message.epoch !== epoch),
  );
  const wireIds = new Map<string, string>();
  const taken = new Set<string>();

  const withWireId = (call: ToolCallPart): ToolCallPart => {
    const own = call.provider_id;
    let id = own && validId.test(own) && !taken.has(own) ? own : sha256(call.call_id).slice(0, 9);
    while (taken.has(id)) id = sha256(id).slice(0, 9);
    taken.add(id);
    wireIds.set(call.call_id, id);
    // A name that the model made up may be one that its provider refuses to be sent back.
    return { ...call, call_id: id, name: call.name.replaceAll(/[^\w-]/g, '_').slice(0, 64) };
  };

  const replayed = messages.flatMap((message, index): RawMessage[] => {
    if (message.role === 'user') return [message];
    if (message.role === 'tool') {
      const results = message.results.map((result) => ({
        ...result,
        call_id: wireIds.get(result.call_id) ?? result.call_id,
      }));
      return [{ role: 'tool', results }];
    }
    const parts = (index > lastForeign ? message.parts : message.parts.flatMap(portable))
      .filter((part) => part.type !== 'text' || part.text.trim() !== '')
      .map((part) => (part.type === 'tool_call' ? withWireId(part) : part));
    return parts.some((part) => part.type !== 'reasoning') ? [{ role: 'assistant', parts }] : [];
  });
  // A seeded greeting or a direct tool call can open a history, but some chat templates need a user turn first.
  if (replayed[0]?.role === 'assistant')
    replayed.unshift({ role: 'user', parts: [{ type: 'text', text: '(start)' }] });
  return replayed;
}

function portable(part: AssistantPart): AssistantPart[] {
  if (part.type === 'opaque') return [];
  return [part.opaque ? { ...part, opaque: undefined } : part];
}

/** Both protocols refuse an empty result. */
export function resultText({ output }: { output: string }): string {
  return output.trim() === '' ? '(no output)' : output;
}
