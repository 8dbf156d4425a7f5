import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: { include: ['e2e/install/*.test.ts'], expect: { requireAssertions: true } },
});
