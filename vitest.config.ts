import { defineConfig } from 'vitest/config';
import { SlowFirst } from './libs/testing/src/sequencer.ts';

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    include: ['{libs,services,e2e}/**/*.test.ts'],
    exclude: ['**/node_modules', 'e2e/cluster/installed', 'e2e/install'],
    globalSetup: 'libs/testing/src/global-setup.ts',
    setupFiles: 'libs/testing/src/midnight.ts',
    testTimeout: 90_000,
    hookTimeout: 120_000,
    // Twice the cores of a small machine, since many tests wait for a lease or a timer.
    maxWorkers: 4,
    // A worker keeps its modules and its shared Tenon for the next file.
    isolate: false,
    sequence: { sequencer: SlowFirst },
    expect: { poll: { timeout: 30_000, interval: 100 }, requireAssertions: true },
  },
});
