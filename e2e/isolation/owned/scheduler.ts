import type { OwnedFixture } from '@tenon/testing';
import { expect } from 'vitest';

export const owned: OwnedFixture = async ({ tenant: { admin, model }, user }) => {
  await user.put('/v1/schedules/private', { every: '365d', input: 'hello' });
  await admin.put('/v1/hooks/private', { prompt: 'hello' });
  await admin.put('/v1/subscriptions/private', { url: model.url, events: ['*'], enabled: false });
  await admin.put('/v1/workflows/private', { steps: [{ name: 'list', tool: 'list_files' }] });
  const run = await user.post('/v1/workflows/private/runs');
  const callback = { url: model.url, retries: 0 };
  await user.post('/hooks/agent', { request_id: 'private', session_key: 'one', prompt: 'hello', callback });
  await expect.poll(async () => (await user.get('/v1/deliveries')).data).toHaveLength(1);
  return {
    '/v1/schedules': { id: 'private', of: 'user' },
    '/v1/hooks': { id: 'private', of: 'tenant' },
    '/v1/subscriptions': { id: 'private', of: 'tenant' },
    '/v1/workflows': { id: 'private', of: 'tenant' },
    '/v1/workflow-runs': { id: run.id, of: 'user' },
    '/v1/deliveries': { id: (await user.get('/v1/deliveries')).data[0].id, of: 'user' },
    '/hooks/agent/tasks': { id: 'private', of: 'user' },
  };
};
