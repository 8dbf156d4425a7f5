import { defineConfig } from 'rolldown';

export default defineConfig({
  input: { cli: './services/cli/src/main.ts' },
  platform: 'node',
  tsconfig: './tsconfig.json',
  // The workspace is bundled. Third-party packages stay in `dependencies`, where npm installs them.
  external: /^(?!@tenon\/|@oxc-project\/|\.|\/|\0)/,
  output: { dir: 'dist', cleanDir: true, keepNames: true, sourcemap: true },
});
