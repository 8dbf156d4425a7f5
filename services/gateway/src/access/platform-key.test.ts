import { Environment } from '@tenon/runtime';
import { expect, test } from 'vitest';
import { PlatformKey } from './platform-key.ts';

const keyed = (TENON_ADMIN_KEY) => new PlatformKey(new Environment({ TENON_ADMIN_KEY }));

test('a pass stands for the key until it expires or the key changes, and cannot be prolonged', () => {
  const key = keyed('the-first-admin-key');
  const later = Date.now() + 60_000;
  expect(key.validUntil('the-first-admin-key')).toBe(Infinity);
  expect(key.validUntil(key.pass(later))).toBe(later);
  expect(key.validUntil(key.pass(later).replace(later, later + 1))).toBeUndefined();
  expect(keyed('the-second-admin-key').validUntil(key.pass(later))).toBeUndefined();
  expect(() => key.validUntil(key.pass(Date.now() - 1))).toThrow('This sign-in has expired.');
});
