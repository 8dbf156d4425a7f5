import { globSync } from 'node:fs';
import { basename } from 'node:path';
import { defineConfig } from 'rolldown';

export default defineConfig({
  // A worker thread or child process needs an entry of its own: x.worker.ts becomes dist/x.worker.js.
  input: {
    cli: './services/cli/src/main.ts',
    ...Object.fromEntries(
      globSync('{libs,services}/*/src/**/*.worker.ts').map((path) => [basename(path, '.ts'), `./${path}`]),
    ),
  },
  platform: 'node',
  tsconfig: './tsconfig.json',
  // The workspace is bundled. Third-party packages stay in `dependencies`, where npm installs them.
  external: /^(?!@tenon\/|@oxc-project\/|\.|\/|\0)/,
  output: { dir: 'dist', cleanDir: true, keepNames: true, sourcemap: true },
});
