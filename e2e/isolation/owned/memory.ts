import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ user }) => {
  // Dated long ago, so that it puts no digest into the other fixtures' sessions.
  const { data } = await user.post('/v1/memories', {
    items: [{ content: 'private', at: '2020-01-01T00:00:00Z' }],
  });
  return { '/v1/memories': { id: data[0].id, of: 'user', bodies: { updateMemory: { content: 'mine' } } } };
};
