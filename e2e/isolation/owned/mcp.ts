import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ tenant: { admin } }) => {
  await admin.put('/v1/mcp-servers/private', { command: 'true', enabled: false });
  const bodies = { completeMcpAuthorization: { code: 'code', state: 'state' } };
  return { '/v1/mcp-servers': { id: 'private', of: 'tenant', bodies } };
};
