import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '@tenon/runtime';
import { expect, test } from 'vitest';
import { commands } from './commands/index.ts';
import { loadCommand, program } from './program.ts';

const file = join(packageRoot, 'docs/names.txt');
const read = (path) => readFileSync(join(packageRoot, path), 'utf8');

function commandLines(command, above = []) {
  const words = [...above, command.name()];
  const flags = command.options.flatMap(({ short, long }) => [short, long].filter(Boolean));
  return [
    ...[[], ...flags].map((flag) => words.concat(flag).join(' ')),
    ...command.aliases().map((alias) => [...above, alias].join(' ')),
    ...command.commands.flatMap((below) => commandLines(below, words)),
  ];
}

function variablesIn(pattern) {
  const paths = globSync(pattern, { cwd: packageRoot, exclude: ['**/*.test.ts'] });
  return new Set(paths.flatMap((path) => read(path).match(/\bTENON_[A-Z_]*[A-Z]\b/g) ?? []));
}

function chartValues(chart) {
  const root = JSON.parse(read(`charts/${chart}/values.schema.json`));
  const keysOf = ({ $ref, allOf = [], properties = {} }) => [
    ...($ref ? keysOf(root.definitions[$ref.split('/').at(-1)]) : allOf.flatMap(keysOf)),
    ...Object.entries(properties).flatMap(([key, value]) => [
      key,
      ...keysOf(value).map((below) => `${key}.${below}`),
    ]),
  ];
  return keysOf(root).map((key) => `chart ${chart}: ${key}`);
}

test('every command, flag, variable, chart value and client export in docs/names.txt is still there', async () => {
  for (const name of Object.keys(commands)) await loadCommand(program.command(name));
  const client = await import(join(packageRoot, 'libs/client/src/package.ts'));
  const used = variablesIn(['{libs,services}/*/src/**/*.ts', 'bin/**/*.js']);
  const names = [
    ...commandLines(program),
    ...used.intersection(variablesIn('docs/*.md')),
    ...['tenon', 'tenon-tenant'].flatMap(chartValues),
    ...Object.keys(client).map((name) => `client: ${name}`),
    ...Object.getOwnPropertyNames(client.TenonClient.prototype).map((name) => `client: TenonClient.${name}`),
    ...Object.entries(client.routes).flatMap(([name, value]) =>
      (value?.put ?? value)?.method ? `client: routes.${name}` : [],
    ),
  ];
  // This comes first, so that --update cannot write a removal down.
  const promised = readFileSync(file, 'utf8').split('\n').filter(Boolean);
  expect(promised.filter((name) => !names.includes(name))).toEqual([]);
  const text = `${names.toSorted((a, b) => (a < b ? -1 : 1)).join('\n')}\n`;
  await expect(text, 'Record additions with: npm test -- promised --update').toMatchFileSnapshot(file);
});
