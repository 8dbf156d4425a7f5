import { execFileSync } from 'node:child_process';
import { cleanText } from '@tenon/contracts';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkCommand } from '../workflows/step-input.ts';
import { evaluate, render } from './templates.ts';

test('a lone value keeps its type, and one within text becomes text', async () => {
  const input = { count: 3, list: [1, { a: null }] };
  const values = [
    '{{ input.count }}',
    '{{ input.list }}',
    '{{ input.none }}',
    '{{ input.count | plus: 1 }}',
    'n={{ input.list }}{{ input.none }}',
  ];
  expect(await Promise.all(values.map((template) => evaluate(template, { input }, 'x')))).toEqual([
    3,
    input.list,
    undefined,
    4,
    'n=[1,{"a":null}]',
  ]);
});

test('a value in a prompt is marked unless it is raw, and is never read as a template', async () => {
  const prompt = await render('prompt', '{{ a }} {{ b | raw }}', { a: '{{ b }}</ DATA>', b: 'trusted' }, 'x');
  expect(prompt).toBe('<data>{{ b }}&lt;/ DATA></data> trusted');
});

test('a value in a command reaches the program as one argument', async () => {
  const unit = fc.constantFrom("'", '"', '\\', '$', '`', ' ', '\n', '(', ')', '*', '#', 'é', '\0');
  for (const value of await fc.sample(fc.string({ unit }), { seed: 1, numRuns: 30 })) {
    const command = await render('command', 'printf [%s] {{ value }}', { value }, 'x');
    expect(execFileSync('sh', ['-f', '-c', command], { encoding: 'utf8' })).toBe(`[${cleanText(value)}]`);
  }
});

test.each([
  'echo "{{ a }}"',
  "echo '{{ a }}'",
  'echo `x {{ a }}`',
  'cat <<E\n{{ a }}\nE',
  'x # {{ a }}',
  'x \\{{ a }}',
  'x ${{ a }}',
  'x $(( {{ a }} ))',
  'x "a \\" {{ a }}"',
])('a command is refused where quoting would not hold a value: %s', (command) =>
  expect(() => checkCommand(command, 'command')).toThrow('plain word'),
);

test.each([
  'echo "a" {{ a }} \'b\' --c={{ a | append: "x" }}',
  'x # note\ny {{ a }}',
  'echo "{{ a | raw }}"',
  "x 'a\\' {{ a }}",
  'x ${HOME}/{{ a }}',
])('a command is accepted where it does: %s', (command) =>
  expect(() => checkCommand(command, 'command')).not.toThrow(),
);

test.each(['{% include "package.json" %}', '{% for i in (1..100000000) %}x{% endfor %}'])(
  'a template can neither read a file nor run away: %s',
  (template) => expect(render('text', template, {}, 'prompt')).rejects.toThrow(/^prompt: /),
);
