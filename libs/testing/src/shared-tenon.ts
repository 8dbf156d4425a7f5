import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, inject } from 'vitest';
import { TestTenon } from './test-tenon.ts';

// A worker keeps its modules from one test file to the next.
let shared: TestTenon | undefined;
let started: Promise<TestTenon> | undefined;

/**
 * The Tenon that this worker's files use in turn, which saves each its start. It is for files that keep to
 * tenants of their own. A file fails if a service logged an unexpected error during its turn.
 */
export function useSharedTenon(): TestTenon {
  const tenon = (shared ??= new TestTenon({}, mkdtempSync(join(inject('scratch'), 'home-'))));
  beforeAll(async () => void (await (started ??= tenon.start())));
  afterAll(async () => {
    await tenon.stopReplicas();
    // Or their schedules, channels and deliveries would go on, and call ports that other tests now have.
    await tenon.sql(
      `update tenants set spec = spec || '{"status": "suspended"}', config_version = config_version + 1
       where spec ->> 'status' = 'active' and code <> 'default'`,
    );
    await tenon.sql('update schedules set next_at = null where next_at is not null');
    tenon.checkLog();
  });
  return tenon;
}
