import { expect, test } from 'vitest';
import { jsonOutput } from './json-output.ts';

test('a pattern that would take for ever is given up', async () => {
  const output = await jsonOutput({ type: 'string', pattern: '^(a+)+$' });
  expect(output.check('"aaa"')).toBe('"aaa"');
  expect(() => output.check(`"${'a'.repeat(60)}b"`)).toThrow('timed out');
});

test('a schema that names an older draft is used all the same', async () => {
  const output = await jsonOutput({
    $schema: 'http://json-schema.org/draft-07/schema#',
    definitions: { count: { type: 'integer' } },
    properties: { n: { $ref: '#/definitions/count' } },
  });
  expect(output.check(' {"n": 1}\n')).toBe('{"n": 1}');
  expect(() => output.check('{"n": "1"}')).toThrow('answer/n must be integer');
});
