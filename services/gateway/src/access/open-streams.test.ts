import { TenonError } from '@tenon/contracts';
import { expect, test, vi } from 'vitest';
import { OpenStreams, sweptAtOnce } from './open-streams.ts';

/** `marks` stands for Postgres: a user without one is gone. */
async function watching(count) {
  const marks = new Map(Array.from({ length: count }, (_, index) => [`u${index}`, 'first']));
  const world = { marks, queries: [], identified: 0, revoked: [], isDown: false };
  const failIfDown = () => {
    if (world.isDown) throw new TenonError('unavailable', 'Postgres is down.');
  };
  const streams = new OpenStreams(async (subjects) => {
    failIfDown();
    world.queries.push(subjects.length);
    return subjects.flatMap(({ user, mark }, index) => (marks.get(user) === mark ? [] : [index]));
  });
  for (const user of marks.keys()) {
    const caller = { tenant: 't', role: 'token', user, groups: [], key: 'k' };
    const identify = async () => {
      failIfDown();
      world.identified++;
      if (!marks.has(user)) throw new TenonError('unauthenticated', 'Gone.');
      return { caller, expiresAt: Infinity, access: { mark: marks.get(user) } };
    };
    streams.add({ caller, identify, revoke: () => world.revoked.push(user) });
  }
  const sweep = () => streams.sweep().finally(() => new Promise(setImmediate));
  await sweep();
  return Object.assign(world, { streams, sweep, identified: 0 });
}

test('a sweep of 5,000 idle streams is one bounded query, and a silent change is met within one round', async () => {
  const world = await watching(5000);
  world.marks.delete('u4999');
  world.marks.delete('u0');
  const round = 5000 / sweptAtOnce;
  for (let turn = 0; turn < round; turn++) await world.sweep();
  expect(world.queries).toEqual(Array(round).fill(sweptAtOnce));
  expect(world.identified).toBe(2);
  expect(new Set(world.revoked)).toEqual(new Set(['u0', 'u4999']));
});

test('a change that is announced ends its stream at the next sweep, and a harmless one ends none', async () => {
  const world = await watching(5000);
  world.marks.delete('u4000');
  world.marks.set('u4001', 'second');
  world.streams.suspect(({ user }) => user.startsWith('u400'));
  await world.sweep();
  expect([world.revoked, world.identified]).toEqual([['u4000'], 2]);
});

test('an outage ends no stream, and what was announced during it is not forgotten', async () => {
  const world = await watching(5000);
  world.marks.delete('u4000');
  world.streams.suspect(({ user }) => user === 'u4000');
  world.isDown = true;
  await expect(world.sweep()).rejects.toThrow('down');
  expect(world.revoked).toEqual([]);
  world.isDown = false;
  await world.sweep();
  await vi.waitFor(() => expect(world.revoked).toEqual(['u4000']));
});
