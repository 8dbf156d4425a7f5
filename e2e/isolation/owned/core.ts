import type { OwnedFixture } from '@tenon/testing';

export const owned: OwnedFixture = async ({ tenant: { admin, model }, user }) => {
  const session = await user.session();
  const run = await user.ask(session, 'hello');
  await admin.put('/v1/agents/private', {});
  await admin.put('/v1/providers/private', { protocol: 'openai', base_url: model.url });
  await admin.put('/v1/secrets/private', { value: 'a secret value' });
  await admin.put('/v1/users/private', {});
  const bodies = {
    createRun: { input: 'hi' },
    createToolRun: { tool: 'list_files' },
    runCommand: { command: '/status' },
    postToolResult: { call_id: 'none', output: '' },
    updateSession: { title: 'mine' },
  };
  return {
    '/v1/sessions': { id: session, of: 'user', bodies },
    '/v1/runs': { id: run.id, of: 'user', bodies },
    '/v1/keys': { id: (await admin.post('/v1/keys', { role: 'service' })).id, of: 'tenant' },
    '/v1/agents': { id: 'private', of: 'tenant', params: { revision: '1' } },
    '/v1/providers': { id: 'private', of: 'tenant' },
    '/v1/secrets': { id: 'private', of: 'tenant' },
    '/v1/users': { id: 'private', of: 'tenant' },
  };
};
