import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ tenant: { admin, model } }) => {
  const slack = { bot_token: 'xoxb-unused', signing_secret: 'unused-secret', api_url: model.url };
  await admin.put('/v1/channels/private', { slack, enabled: false });
  return { '/v1/channels': { id: 'private', of: 'tenant' } };
};
