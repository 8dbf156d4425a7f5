import { existsSync } from 'node:fs';
import { z } from 'zod';
import { parseJsonc } from '../files/jsonc.ts';
import { parseAt } from '../files/mistakes.ts';
import { readText } from '../files/read-text.ts';
import type { Spec } from '../manifests/format.ts';

const Package = z.object({ scripts: z.record(z.string(), z.unknown()).default({}) });

/** The checks and set-up that the working folder's own files suggest. */
export async function findChecks(): Promise<Spec> {
  if (existsSync('package.json')) return ofPackage();
  const makes = existsSync('Makefile') && /^test\s*:/m.test(await readText('Makefile'));
  return { checks: makes ? { test: { command: 'make test' } } : {} };
}

async function ofPackage(): Promise<Spec> {
  const source = parseJsonc(await readText('package.json'), 'package.json');
  const { scripts } = parseAt(source, [], Package, source.value);
  const names = ['test', 'typecheck', 'lint'].filter(
    (name) => typeof scripts[name] === 'string' && !scripts[name].includes('no test specified'),
  );
  const checks = Object.fromEntries(names.map((name) => [name, { command: `npm run ${name}` }]));
  if (!existsSync('package-lock.json')) return { checks };

  const resolved = (await readText('package-lock.json')).matchAll(/"resolved":\s*"(https?:[^"]+)"/g);
  const hosts = new Set(Array.from(resolved, ([, url = '']) => URL.parse(url)?.host ?? []).flat());
  return { checks, setup: { command: 'npm ci --ignore-scripts --no-audit --no-fund', hosts: [...hosts] } };
}
