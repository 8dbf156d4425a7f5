import { isObject } from '@tenon/contracts';

export type Json = Record<string, unknown>;

export function valueAt(object: unknown, path: string): unknown {
  return path.split('.').reduce((value, key) => (value as Json | null | undefined)?.[key], object);
}

/** A copy with the value set. Clearing the last field of a nested object removes that object too. */
export function withValue(object: Json, path: string, value: unknown): Json {
  const [key = '', ...rest] = path.split('.');
  const parent = object[key];
  if (Array.isArray(parent) && rest.length > 0)
    return {
      ...object,
      [key]: Object.values(withValue(Object.fromEntries(parent.entries()), rest.join('.'), value)),
    };
  const next = rest.length > 0 ? withValue(isObject(parent) ? parent : {}, rest.join('.'), value) : value;
  const isEmpty = next === undefined || (rest.length > 0 && Object.keys(next as Json).length === 0);
  return isEmpty ? without(object, key) : { ...object, [key]: next };
}

function without(object: Json, key: string): Json {
  return Object.fromEntries(Object.entries(object).filter(([name]) => name !== key));
}
