import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ user }) => {
  const { id } = await user.post('/v1/lessons', { text: 'Keep it private.' });
  return { '/v1/lessons': { id, of: 'user', bodies: { updateLesson: { text: 'Mine.' } } } };
};
