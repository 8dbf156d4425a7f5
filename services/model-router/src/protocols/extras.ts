import {
  type ModelSpec,
  type Passthrough,
  type PromptOptions,
  routerFields,
  type Thinking,
} from '@tenon/contracts';
import type { Target } from '../providers/catalogue.ts';

/** The key, and then the catalogue's headers, which may replace any of the protocol's. */
export function headersFor(
  { provider, spec }: Target,
  own: Record<string, string> = {},
): Record<string, string> {
  const key = provider.api_key?.trim();
  const style = provider.auth_header ?? (provider.protocol === 'anthropic' ? 'x-api-key' : 'bearer');
  const headers: Record<string, string> = {
    ...own,
    ...(key && (style === 'bearer' ? { authorization: `Bearer ${key}` } : { [style]: key })),
  };
  for (const [name, value] of Object.entries({ ...provider.headers, ...spec.headers }))
    headers[name.toLowerCase()] = value.trim();
  return headers;
}

/** A client's fields, and over them the catalogue's. */
export function extraFields({ provider, spec }: Target, passthrough?: Passthrough): Record<string, unknown> {
  // Servers written in Go read field names in any case.
  const passed = Object.entries(passthrough?.fields ?? {}).filter(
    ([name]) => !routerFields.includes(name.toLowerCase()),
  );
  return { ...Object.fromEntries(passed), ...provider.body, ...spec.body };
}

/** Providers refuse a forced tool while the model thinks, so the catalogue's thinking gives way to one. */
export function thinkingFor(
  spec: ModelSpec,
  { thinking, tool_choice, reasoning_effort }: PromptOptions,
): Thinking | undefined {
  const unwanted =
    tool_choice === 'required' || typeof tool_choice === 'object' || reasoning_effort === 'none';
  return thinking ?? (spec.thinking && unwanted ? false : spec.thinking);
}
