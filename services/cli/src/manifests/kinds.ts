import {
  agents,
  channels,
  deleteOffer,
  deletePromptFile,
  deleteSchedule,
  deleteSecret,
  deleteUser,
  functionTools,
  getOffer,
  getPromptFile,
  getSchedule,
  getSecret,
  getSettings,
  getTenant,
  getUser,
  hooks,
  listOffers,
  listPromptFiles,
  listSchedules,
  listSecrets,
  listTenants,
  listUsers,
  longestPromptFile,
  mcpServers,
  OfferSpec,
  patchSettings,
  previewSchedule,
  projects,
  providers,
  putOffer,
  putPromptFile,
  putSchedule,
  putSecret,
  putTenant,
  putUser,
  ScheduleSpec,
  type ScheduleTiming,
  Settings,
  settingsKind,
  subscriptions,
  TenantSpec,
  UserSpec,
  workflows,
} from '@tenon/contracts';
import mergePatch from 'json-merge-patch';
import { z } from 'zod';
import type { Spec } from './format.ts';
import { documentKind, type Kind } from './kind.ts';
import { skillKind } from './skill-kind.ts';

export const tenantKind: Kind = {
  name: 'tenant',
  plural: 'tenants',
  schema: TenantSpec,
  put: putTenant,
  get: getTenant,
  list: listTenants,
  isKept: ({ status }) => status === 'suspended',
};

export const offeredProvider: Kind = {
  name: 'offered-provider',
  plural: 'offered-providers',
  schema: OfferSpec,
  put: putOffer,
  get: getOffer,
  list: listOffers,
  delete: deleteOffer,
  secretFields: providers.secretFields,
};

export const secretKind: Kind = {
  name: 'secret',
  plural: 'secrets',
  schema: putSecret.body,
  put: putSecret,
  get: getSecret,
  list: listSecrets,
  delete: deleteSecret,
  secretFields: ['value'],
  isKept: () => true,
  holdsMore: () => true,
  expect: (spec, before) => ({ after: before ?? spec, unseen: ['value'] }),
};

const user: Kind = {
  name: 'user',
  plural: 'users',
  schema: UserSpec,
  put: putUser,
  get: getUser,
  list: listUsers,
  delete: deleteUser,
  isKept: () => true,
};

export const providerKind: Kind = documentKind(providers);

/** Only the settings that a file names are changed, so that several files and the console can each keep their own. */
export const settings: Kind = {
  name: 'settings',
  plural: 'settings',
  schema: Settings,
  put: patchSettings,
  get: getSettings,
  secretFields: settingsKind.secretFields,
  references: { 'models.*': 'model' },
  expect: (spec, before = {}) => ({ after: Settings.parse(patched(before, spec)), unseen: [] }),
};

export function patched(before: Spec, patch: Spec): Spec {
  return mergePatch.apply(structuredClone(before), patch) as Spec;
}

const prompt: Kind = {
  name: 'prompt',
  plural: 'prompts',
  schema: z.strictObject({ content: z.string().max(longestPromptFile) }),
  put: putPromptFile,
  get: getPromptFile,
  list: listPromptFiles,
  delete: deletePromptFile,
  // Agents write this one.
  isKept: ({ name }) => name === 'MEMORY.md',
};

const schedule: Kind = {
  name: 'schedule',
  plural: 'schedules',
  schema: ScheduleSpec,
  put: putSchedule,
  get: getSchedule,
  list: listSchedules,
  delete: deleteSchedule,
  secretFields: ['deliver.headers.*'],
  references: { agent: 'agent', workflow: 'workflow' },
  filledIn: ['timezone'],
  isKept: ({ built_in }) => built_in === true,
  check: async (client, { cron, timezone }: ScheduleTiming) =>
    cron && client.call(previewSchedule, { body: { cron, timezone } }),
};

/** Every kind, each after those that it can refer to. They are applied in this order. */
export const kinds: readonly Kind[] = [
  tenantKind,
  offeredProvider,
  secretKind,
  user,
  providerKind,
  settings,
  documentKind(mcpServers, { secretFields: ['env.*', 'headers.*', 'oauth.client_secret'] }),
  documentKind(functionTools),
  documentKind(agents, { references: { model: 'model' }, isKept: ({ name }) => name === 'default' }),
  skillKind,
  prompt,
  documentKind(workflows, { references: { agent: 'agent', 'steps.*.agent': 'agent' } }),
  documentKind(projects, { references: { agent: 'agent' } }),
  documentKind(channels, { references: { agent: 'agent' }, filledIn: ['path'] }),
  documentKind(hooks, { references: { ...schedule.references, user: 'user' }, filledIn: ['path'] }),
  documentKind(subscriptions),
  schedule,
];

/** Takes agent, agents, McpServer and mcp_servers alike. */
export function findKind(written: string): Kind | undefined {
  const plain = (name: string): string => name.toLowerCase().replaceAll(/[-_ ]/g, '');
  return kinds.find(({ name, plural }) => [name, plural].map(plain).includes(plain(written)));
}

export function noSuchKind(written: string): string {
  return `There is no kind "${written}". The kinds are ${kinds.map(({ name }) => name).join(', ')}.`;
}
