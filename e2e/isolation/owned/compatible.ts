import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ tenant: { admin } }) => {
  await admin.put('/v1/agents/listed', {});
  return { '/v1/models': { id: 'agent:listed', of: 'tenant' } };
};
