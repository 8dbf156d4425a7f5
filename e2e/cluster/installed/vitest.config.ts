import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    include: ['e2e/cluster/installed/*.test.ts', 'e2e/cluster/{charts,network-policies}.test.ts'],
    reporters: ['verbose'],
    // Generous, since twenty pods may share two cores.
    testTimeout: 900_000,
    hookTimeout: 1_500_000,
    expect: { poll: { timeout: 180_000, interval: 500 }, requireAssertions: true },
  },
});
