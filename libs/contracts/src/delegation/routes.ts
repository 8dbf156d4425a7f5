import { allow } from '../caller.ts';
import { ById } from '../ids.ts';
import { route } from '../route.ts';
import { Frame } from './frame.ts';

export const getFrame = route({
  service: 'session',
  name: 'getFrame',
  method: 'GET',
  path: '/v1/sessions/{id}/frame',
  summary: 'Read a session’s goal, constraints and acceptance items',
  roles: allow.users,
  params: ById,
  response: Frame,
});
