import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ user }) => ({
  '/v1/files': { id: (await user.post('/v1/files?name=private.txt', 'mine')).id, of: 'user' },
});
