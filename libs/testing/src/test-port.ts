import { freePort } from '@tenon/servers';

const bandSize = 1000;

/** Each test worker has a band of its own, since seconds can pass before the port is listened on. */
export function testPort(): Promise<number> {
  const lowest = 24_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 8) * bandSize;
  return freePort(lowest, lowest + bandSize - 1);
}
