import type { Json } from '@tenon/testing';
import * as fc from 'fast-check';
import { z } from 'zod';
import { awkwardJson, awkwardKeys, awkwardNumbers, awkwardTexts, awkwardTimes } from './awkward.ts';

/** Values that make sense for a field of this name, which a schema cannot know: a model that exists, for one. */
export type Hints = (field: string) => readonly Json[] | undefined;

/** Each pattern takes those of them that it matches. */
const plainTexts = ['private', 'a', 'main:big', 'a/b', '8k', '1h', '2030-01', '2030-01-01', 'run.*', 'AAAA'];

/** Values that a schema's JSON Schema allows, with a taste for its edges. Its refinements may still refuse them. */
export function fromSchema(schema: z.ZodType, hints: Hints): fc.Arbitrary<Json> {
  const root: Json = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });

  const named = (node: Json, field: string): fc.Arbitrary<Json> => {
    const sensible = node.enum || 'const' in node ? undefined : hints(field);
    const general = of(node, field);
    return sensible ? fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...sensible) }, general) : general;
  };

  const of = (node: Json, field: string): fc.Arbitrary<Json> => {
    if (node.$ref) return of(root.$defs[node.$ref.split('/').at(-1)], field);
    if (node.enum || 'const' in node) return fc.constantFrom(...(node.enum ?? [node.const]));
    const branches = node.anyOf ?? node.oneOf ?? node.type?.map?.((type: string) => ({ ...node, type }));
    if (branches) return fc.oneof(...branches.map((branch: Json) => of(branch, field)));
    switch (node.type) {
      case 'null':
        return fc.constant(null);
      case 'boolean':
        return fc.boolean();
      case 'integer':
      case 'number':
        return numbers(node);
      case 'string':
        return texts(node);
      case 'array': {
        const minLength = node.minItems ?? 0;
        const maxLength = Math.min(node.maxItems ?? Infinity, minLength + 2);
        return fc.array(named(node.items ?? {}, `${field}[]`), { minLength, maxLength });
      }
      case 'object':
        return node.properties ? record(node) : dictionary(node, field);
      default:
        return awkwardJson;
    }
  };

  /** About three of the optional fields, since one refused value would hide all the others. */
  const record = ({ properties, required = [] }: Json): fc.Arbitrary<Json> => {
    const fields = Object.keys(properties);
    const absent = { weight: Math.max(fields.length - required.length - 2, 3), arbitrary: fc.constant([]) };
    const entries = fields.map((field) => {
      const present = named(properties[field], field).map((value) => [[field, value]]);
      return required.includes(field) ? present : fc.oneof(absent, { weight: 2, arbitrary: present });
    });
    return fc.tuple(...entries).map((found) => Object.fromEntries(found.flat()));
  };

  const dictionary = (
    { propertyNames = {}, additionalProperties }: Json,
    field: string,
  ): fc.Arbitrary<Json> => {
    const keys = fc.oneof(
      of({ type: 'string', ...propertyNames }, field),
      fc.constantFrom('a', ...awkwardKeys.slice(0, 3)),
    );
    const entry = fc.tuple(keys, of(additionalProperties || {}, field));
    return fc.array(entry, { maxLength: 2 }).map(Object.fromEntries);
  };

  return of(root, '');
}

function numbers({
  type,
  minimum = -Infinity,
  maximum = Infinity,
  exclusiveMinimum = -Infinity,
}: Json): fc.Arbitrary<number> {
  const allowed = [minimum, maximum, 2, 100, ...awkwardNumbers].filter(
    (value) =>
      (type === 'integer' ? Number.isInteger(value) : Number.isFinite(value)) &&
      value >= minimum &&
      value > exclusiveMinimum &&
      value <= maximum,
  );
  return fc.constantFrom(...allowed);
}

function texts({ format, pattern = '', minLength = 0, maxLength = Infinity }: Json): fc.Arbitrary<string> {
  if (format === 'date-time') return fc.constantFrom(...awkwardTimes);
  const matcher = new RegExp(pattern, pattern.includes('\\p{') ? 'u' : '');
  const fits = (text: string): boolean =>
    text.length >= minLength && text.length <= maxLength && matcher.test(text);
  const pools = [plainTexts, awkwardTexts].map((pool) => pool.filter(fits)).filter((pool) => pool.length > 0);
  return pools.length > 0
    ? fc.oneof(...pools.map((pool) => fc.constantFrom(...pool)))
    : fc.constantFrom(...plainTexts);
}
