import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ tenant }) => {
  await tenant.admin.put('/v1/tools/private', {});
  return { '/v1/tools': { id: 'private', of: 'tenant' } };
};
