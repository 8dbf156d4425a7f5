import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ tenant: { admin }, user }) => {
  await admin.put('/v1/projects/private', { allow_drafts: true });
  await user.tool(await user.session({ workspace: 'private' }), 'write_file', { path: 'a', content: '' });
  const request = { task: 'hello', acceptance: ['done'], request_id: 'private', project: 'private' };
  const { task_id } = await user.post('/v1/tasks', { ...request, source: { workspace: 'private' } });
  await user.get(`/v1/tasks/${task_id}?wait=25`);
  return {
    '/v1/projects': { id: 'private', of: 'tenant' },
    '/v1/tasks': { id: task_id, of: 'user', query: '?name=checks' },
  };
};
