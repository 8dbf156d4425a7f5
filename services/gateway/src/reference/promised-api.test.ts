import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { allRoutes } from '@tenon/contracts';
import { packageRoot } from '@tenon/runtime';
import { expect, test } from 'vitest';
import { breaksBetween } from './breaks.ts';
import { toOpenApi } from './openapi.ts';

const file = join(packageRoot, 'docs/openapi.json');

test('the API keeps all that docs/openapi.json promises, and that file has all of the API', async () => {
  const text = `${JSON.stringify(toOpenApi(allRoutes), null, 1)}\n`;
  // This comes first, so that --update cannot write a break down.
  expect(breaksBetween(JSON.parse(readFileSync(file, 'utf8')), JSON.parse(text))).toEqual([]);
  await expect(text, 'Record additions with: npm test -- promised --update').toMatchFileSnapshot(file);
});
