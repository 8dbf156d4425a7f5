import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ user }) => {
  await user.put('/v1/skills/private', '---\nname: private\ndescription: Mine.\n---\nSteps.');
  await user.put('/v1/prompts/SOUL.md', 'Be brief.');
  return { '/v1/skills': { id: 'private', of: 'user' }, '/v1/prompts': { id: 'SOUL.md', of: 'user' } };
};
