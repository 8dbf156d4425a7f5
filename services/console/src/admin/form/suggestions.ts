import { agents, listModels, listUsers, workflows } from '@tenon/contracts';
import { useAccount } from '../../api/account.ts';
import { useApi } from '../../api/hooks.ts';

const all = { query: { limit: 500 } };

function useModelsOf(kind: 'chat' | 'embedding'): string[] {
  const models = useApi(listModels).data?.data ?? [];
  return models.filter((model) => model.kind === kind).map(({ id }) => id);
}

export const useModels = (): string[] => useModelsOf('chat');
export const useEmbeddingModels = (): string[] => useModelsOf('embedding');
export const useTimeZones = (): string[] => [
  'UTC',
  ...Intl.supportedValuesOf('timeZone').filter((zone) => zone !== 'UTC'),
];

export function useAgents(): string[] {
  return useApi(agents.list, all).data?.data.map(({ name }) => name) ?? [];
}

export function useWorkflows(): string[] {
  return useApi(workflows.list, all).data?.data.map(({ name }) => name) ?? [];
}

export function useUsers(): string[] {
  const enabled = useAccount().me?.role === 'admin';
  return useApi(listUsers, all, { enabled }).data?.data.map(({ id }) => id) ?? [];
}
