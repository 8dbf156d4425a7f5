import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin } from 'vite';

const root = import.meta.dirname;

/** The gateway sends these as they are, and spends no time compressing. */
const precompress: Plugin = {
  name: 'precompress',
  writeBundle({ dir = '' }, bundle) {
    for (const file of Object.values(bundle).filter(({ fileName }) => /\.(js|css)$/.test(fileName))) {
      const content = file.type === 'chunk' ? file.code : file.source;
      writeFileSync(join(dir, `${file.fileName}.gz`), gzipSync(content, { level: 9 }));
    }
  },
};

export default defineConfig({
  root,
  base: './',
  plugins: [react(), precompress],
  resolve: { tsconfigPaths: true, alias: [{ find: /^zod$/, replacement: join(root, 'src/api/zod.ts') }] },
  build: {
    // The first to have light-dark(), which would otherwise be rewritten into something that ignores the switch.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    modulePreload: { polyfill: false },
    license: { fileName: 'licenses.md' },
    // A contract's only side effect is to list its routes for the gateway, so unused ones can be left out.
    rolldownOptions: {
      treeshake: { moduleSideEffects: [{ test: /\/libs\/contracts\//, sideEffects: false }] },
    },
  },
  server: { proxy: { '^/(admin/)?v1/': `http://127.0.0.1:${process.env.TENON_PORT ?? 7700}` } },
});
