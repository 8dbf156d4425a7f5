import { Ajv2020 } from 'ajv/dist/2020.js';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkArguments } from './arguments.ts';
import { portableSchema } from './portable-schema.ts';

const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });

function* nodesOf(schema) {
  yield schema;
  for (const child of [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), schema.items])
    if (child) yield* nodesOf(child);
}

test('a reference is expanded with its siblings, and a recursive one ends', () => {
  const $defs = { node: object({ next: { $ref: '#/$defs/node' }, tags: { type: 'array' } }) };
  expect(
    portableSchema(object({ head: { $ref: '#/$defs/node', description: 'First.' } }, { $defs })),
  ).toEqual(
    object({
      head: object({ next: object({}), tags: { type: 'array', items: {} } }, { description: 'First.' }),
    }),
  );
});

test('references that multiply stay within bounds', () => {
  const level = (n) =>
    object(Object.fromEntries('abcdefgh'.split('').map((key) => [key, { $ref: `#/$defs/${n + 1}` }])));
  const $defs = { ...Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, level(n)])), 30: {} };
  expect(JSON.stringify(portableSchema({ $ref: '#/$defs/0', $defs })).length).toBeLessThan(100_000);
});

test('any schema becomes one that providers take', async () => {
  const key = fc.constantFrom('a', 'b', '$ref');
  const { record } = fc.letrec((tie) => ({
    record: fc.record({
      type: fc.constant('object'),
      properties: fc.dictionary(key, tie('node')),
      required: fc.subarray(['a', 'b']),
    }),
    node: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        { type: 'string' },
        { type: 'array' },
        { type: 'object' },
        { const: 1 },
        { $ref: '#' },
        true,
      ),
      tie('record'),
      fc.record({ type: fc.constant('array'), items: tie('node') }),
      fc.record({ oneOf: fc.tuple(tie('node'), tie('node')) }),
    ),
  }));
  const pair = fc.tuple(record, record);
  const root = fc.oneof(record, fc.record({ anyOf: pair }), fc.record({ allOf: pair }));
  const ajv = new Ajv2020({ strict: false });
  await fc.assert(
    fc.property(root, (schema) => {
      const portable = portableSchema(schema);
      expect([portable.type, portable.anyOf ?? portable.allOf ?? portable.oneOf]).toEqual([
        'object',
        undefined,
      ]);
      for (const part of nodesOf(portable))
        expect(
          '$ref' in part ||
            (part.type === 'object' && !part.properties) ||
            (part.type === 'array' && !part.items),
        ).toBe(false);
      expect(ajv.validateSchema(portable)).toBe(true);
    }),
    { seed: 6, numRuns: 150 },
  );
});

test('arguments are checked in the schema’s own dialect, and the error names the field', async () => {
  const older = object(
    { pair: { items: [{ type: 'string' }] } },
    { $schema: 'http://json-schema.org/draft-07/schema#' },
  );
  const newer = object({ pair: { prefixItems: [{ type: 'string' }] } });
  for (const schema of [older, newer])
    await expect(checkArguments(schema, { pair: [1] })).rejects.toThrow('input.pair.0: must be string');
});

test('a pattern that would never finish is left to the server', async () => {
  const schema = object({ text: { type: 'string', pattern: '^(a+)+$' } });
  await expect(checkArguments(schema, { text: `${'a'.repeat(100)}!` })).resolves.toBeUndefined();
});
