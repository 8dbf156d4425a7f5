import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ user }) => {
  const run = await user.tool(await user.session(), 'request_approval', { question: 'Go on?' });
  const bodies = { decideApproval: { decision: 'deny' } };
  return { '/v1/approvals': { id: run.waiting_for[0].id, of: 'user', bodies } };
};
