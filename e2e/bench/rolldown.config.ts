import { globSync } from 'node:fs';
import { defineConfig } from 'rolldown';

export default defineConfig({
  platform: 'node',
  tsconfig: './tsconfig.json',
  external: /^(?!@tenon\/|@oxc-project\/|\.|\/|\0)/,
  input: globSync(['e2e/bench/suites/*.ts', 'e2e/bench/provider.ts']).map((path) => `./${path}`),
  output: { dir: '.bench', cleanDir: true, keepNames: true },
});
