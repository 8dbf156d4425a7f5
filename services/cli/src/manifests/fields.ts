import type { Path } from '../files/mistakes.ts';

/** A copy of a JSON value, with each string replaced. */
export function mapTexts<Value>(
  value: Value,
  replace: (text: string, path: Path) => unknown,
  at: Path = [],
): Value {
  if (typeof value === 'string') return replace(value, at) as Value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value))
    return value.map((item: unknown, index) => mapTexts(item, replace, [...at, index])) as Value;
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(
    fields.map(([key, item]) => [key, mapTexts(item, replace, [...at, key])]),
  ) as Value;
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((parent, step) => (parent as Record<PropertyKey, unknown> | undefined)?.[step], value);
}

/** In a pattern such as models.*.headers.*, a star stands for any one key. */
export function matches(pattern: string, path: Path): boolean {
  const steps = pattern.split('.');
  return steps.length === path.length && steps.every((step, index) => step === '*' || step === path[index]);
}
