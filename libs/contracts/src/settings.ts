import { z } from 'zod';
import { allow } from './caller.ts';
import type { DocumentKind } from './documents.ts';
import { AllowedOrigins } from './identity/origins.ts';
import { JudgeSettings } from './judge/settings.ts';
import { Retention } from './lifecycle/retention.ts';
import { MemorySettings } from './memory/settings.ts';
import { TenantPermissions } from './permissions/rules.ts';
import { ModelRef } from './providers.ts';
import { route } from './route.ts';
import { UserLimits } from './routing/limits.ts';
import { TimeZone } from './scheduling/time.ts';
import { WebSettings } from './web/web.ts';

export const Settings = z
  .strictObject({
    models: z
      .strictObject({
        default: ModelRef.nullable().default(null),
        fast: ModelRef.nullable().default(null),
        embedding: ModelRef.nullable().default(null),
        judge: ModelRef.nullable().default(null),
      })
      .prefault({}),
    sessions: Retention.prefault({}).describe('Counted from a session’s last change.'),
    files: Retention.prefault({}),
    audit: Retention.prefault({}),
    web: WebSettings.prefault({}),
    judge: JudgeSettings.prefault({}),
    memory: MemorySettings.prefault({}),
    timezone: TimeZone.default('UTC').describe('For the memory archive, and for schedules that name none.'),
    memory_archive: z.boolean().default(false).describe('Sums up each day’s conversations at 04:00.'),
    allowed_origins: AllowedOrigins,
    user_limits: UserLimits.optional().describe('Each applies to every user who has none of their own.'),
    permissions: TenantPermissions.prefault({}).describe('These bind every agent and session.'),
  })
  .meta({ id: 'Settings' });
export type Settings = z.infer<typeof Settings>;

/** A tenant has one document of this kind, under `settingsName`. */
export const settingsKind: DocumentKind<Settings> = {
  kind: 'settings',
  noun: 'settings',
  schema: Settings,
  secretFields: ['web.search.api_key', 'judge.service.api_key'],
};
export const settingsName = 'tenant';

const settings = { service: 'gateway', path: '/v1/settings', response: Settings } as const;

export const getSettings = route({
  ...settings,
  name: 'getSettings',
  method: 'GET',
  summary: 'Read the tenant’s settings',
  roles: allow.users,
});

export const patchSettings = route({
  ...settings,
  name: 'patchSettings',
  method: 'PATCH',
  summary: 'Change settings with a JSON merge patch; null restores a default',
  roles: allow.admins,
  body: z.record(z.string(), z.unknown()),
});
