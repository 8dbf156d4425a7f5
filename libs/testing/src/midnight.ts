import { setTimeout as pause } from 'node:timers/promises';
import { beforeEach } from 'vitest';

const dayMs = 86_400_000;

// Budgets, usage reports and digests start anew at midnight UTC, so no test begins in the minute before it.
beforeEach(async () => {
  const leftMs = dayMs - (Date.now() % dayMs);
  if (leftMs < 60_000) await pause(leftMs + 1000);
});
