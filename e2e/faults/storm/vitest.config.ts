import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    include: ['e2e/faults/storm/verdict.ts'],
    reporters: ['verbose'],
    disableConsoleIntercept: true,
    testTimeout: 120_000,
    // Each wait of the storm has a limit of its own, whose error says what did not happen.
    hookTimeout: 0,
    expect: { requireAssertions: true },
  },
});
