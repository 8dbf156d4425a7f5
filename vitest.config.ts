import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    include: ['{libs,services,e2e}/**/*.test.ts'],
    exclude: ['**/node_modules', 'e2e/cluster/installed'],
    globalSetup: 'libs/testing/src/global-setup.ts',
    testTimeout: 90_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    expect: { poll: { timeout: 30_000 }, requireAssertions: true },
  },
});
