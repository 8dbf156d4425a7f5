import { cleanJson, isObject, newId, type ToolCallPart, truncate } from '@tenon/contracts';

export interface StreamedCall {
  /** Tenon's own id, once the call has been announced under it. */
  call_id?: string;
  id?: string;
  name: string;
  arguments: string;
  opaque?: Record<string, unknown>;
}

/** Never repairs: a call whose arguments do not parse is kept with empty ones, and marked so that it will not run. */
export function toToolCall(
  { call_id, id, name, arguments: text, opaque }: StreamedCall,
  cutOff: boolean,
): ToolCallPart {
  const call = {
    type: 'tool_call',
    call_id: call_id ?? newId('call'),
    provider_id: id,
    name: name || 'unnamed',
    opaque,
  } as const;
  // Blank means no arguments, unless the output limit fell before the first of them.
  const input = text.trim() === '' && !cutOff ? {} : parseObject(text);
  if (input) return { ...call, input };
  const reason = 'The arguments were cut off, or are not one JSON object. Nothing was run.';
  return { ...call, input: {}, malformed: { reason, text: truncate(text, 10_000) } };
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    // Counted from level 8, since the arguments will sit that deep inside an event.
    const value: unknown = cleanJson(JSON.parse(text), 8);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
