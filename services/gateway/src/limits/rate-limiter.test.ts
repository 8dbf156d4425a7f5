import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { RateLimiter } from './rate-limiter.ts';

test('without a connection to Valkey, a replica still holds a caller to its limit', async () => {
  const redis = new Redis({ lazyConnect: true, enableOfflineQueue: false });
  redis.disconnect();
  const limiter = new RateLimiter({ redis });
  const rate = { of: 'key', id: 'a', perMinute: 2 };
  await limiter.count('one', rate);
  await limiter.count('one', rate);
  await expect(limiter.count('one', rate)).rejects.toMatchObject({ code: 'rate_limited' });
  await expect(limiter.count('two', rate)).resolves.toBeUndefined();
});
