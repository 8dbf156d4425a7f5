import { isDeepStrictEqual } from 'node:util';
import { isObject, type RevisionChange } from '@tenon/contracts';

function fieldsOf(value: unknown): Map<string, unknown> | undefined {
  return isObject(value) ? new Map(Object.entries(value)) : undefined;
}

/** The innermost fields that differ. */
export function changesBetween(from: unknown, to: unknown, path: string[] = []): RevisionChange[] {
  const [before, after] = [fieldsOf(from), fieldsOf(to)];
  if (!before || !after) return isDeepStrictEqual(from, to) ? [] : [{ field: path.join('.'), from, to }];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) =>
    changesBetween(before.get(key), after.get(key), [...path, key]),
  );
}
