import { z } from 'zod';
import { allow } from '../caller.ts';
import { route } from '../route.ts';

export const MasterKeyState = z
  .object({
    current: z.int().describe('Data keys that TENON_MASTER_KEY wraps.'),
    spare: z.int().describe('Those that TENON_SPARE_MASTER_KEY wraps. At 0, that key can be dropped.'),
    unreadable: z.int().describe('Those that neither key opens.'),
  })
  .meta({ id: 'MasterKeyState' });
export type MasterKeyState = z.infer<typeof MasterKeyState>;

const platform = { service: 'gateway', roles: allow.platform, response: MasterKeyState } as const;

export const getMasterKey = route({
  ...platform,
  name: 'getMasterKey',
  method: 'GET',
  path: '/admin/v1/master-key',
  summary: 'Count the data keys under each master key',
});

export const rotateMasterKey = route({
  ...platform,
  name: 'rotateMasterKey',
  method: 'POST',
  path: '/admin/v1/master-key/rotate',
  summary: 'Move every data key from the spare master key to the current one',
});
