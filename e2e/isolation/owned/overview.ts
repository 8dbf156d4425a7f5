import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ user }) => {
  const run = await user.ask(await user.session(), 'hello');
  return { '/v1/activity': { id: run.id, of: 'tenant' } };
};
