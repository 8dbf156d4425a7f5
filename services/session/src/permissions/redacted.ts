import { truncate } from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';

const auditedCharacters = 4000;

/** String by string, since a secret with a quote or a line break in it looks different in JSON text. */
function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, change)) as T;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [change(key), mapStrings(item, change)]),
  ) as T;
}

export function redactJson<T>(config: TenantConfig, value: T): T {
  return mapStrings(value, (text) => config.redact(text));
}

/** For the audit, which outlives the session: no secret, and no copy of a whole file. */
export function redactForAudit<T>(config: TenantConfig, value: T): T {
  return mapStrings(redactJson(config, value), (text) =>
    text.length > auditedCharacters
      ? `${truncate(text, auditedCharacters)}… [${text.length} characters]`
      : text,
  );
}
