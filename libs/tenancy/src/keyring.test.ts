import { Environment } from '@tenon/runtime';
import { expect, test } from 'vitest';
import { Keyring } from './keyring.ts';

const [oldKey, newKey] = ['o'.repeat(32), 'n'.repeat(32)];
const keyring = (TENON_MASTER_KEY, TENON_SPARE_MASTER_KEY) =>
  new Keyring(new Environment({ TENON_MASTER_KEY, TENON_SPARE_MASTER_KEY }));
const reads = (reader, writer) =>
  reader.holderOf({ id: 'a', data_key: writer.createDataKey('a') }) !== 'unreadable';

test('replicas at neighbouring steps of a rotation read each other’s keys, and those further apart do not', () => {
  const steps = [keyring(oldKey), keyring(oldKey, newKey), keyring(newKey, oldKey), keyring(newKey)];
  for (const [index, before] of steps.entries()) {
    const together = steps.map((after) => reads(before, after) && reads(after, before));
    expect(together).toEqual(steps.map((_, other) => Math.abs(other - index) <= 1));
  }
});
