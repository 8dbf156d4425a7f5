import { allRoutes } from '@tenon/contracts';
import type { Api, Json } from '@tenon/testing';

export interface Answer {
  as: string;
  path: string;
  body: Json;
}

/** These tell of the program, the hour or a live connection, or pack up what the others read. */
const notStored = new Set([
  'listCommands',
  'listAgentTools',
  'getAgentCard',
  'getTaskCapabilities',
  'getSessionContext',
  'getMcp',
  'listBudgets',
  'summarizeDecisions',
  'verifyAudit',
  'getPlatformHealth',
  'getChannelStatus',
  'getMcpStatus',
  'listMcpTools',
  'exportTenant',
  'exportUser',
]);

const queries: Record<string, string> = {
  getUsage: '?from=2000-01-01&to=2999-01-01',
  getTenantUsage: '?from=2000-01-01&to=2999-01-01',
  getChargeback: '?from=2000-01&to=2999-01',
  readTaskArtifact: '?name=checks',
};

/** Reads every list, and every route below it for each of the list's items, as each caller who may. */
export async function readEverything(callers: Record<string, Api>): Promise<Answer[]> {
  const routes = allRoutes
    .filter(({ method, roles, name }) => method === 'GET' && roles !== 'anyone' && !notStored.has(name))
    .toSorted((a, b) => a.path.split('{').length - b.path.split('{').length);
  const answers: Answer[] = [];
  for (const [as, api] of Object.entries(callers)) {
    const lists = new Map<string, Json[]>();
    const idsIn = (list: string): string[] =>
      (lists.get(list) ?? []).map((item) =>
        list.endsWith('/revisions') ? item.revision : (item.code ?? item.task_id ?? item.id ?? item.name),
      );
    const pathsOf = (template: string): string[] => {
      const [, list, rest] = /^(.*?)\/\{\w+\}(.*)$/.exec(template) ?? [];
      return list
        ? idsIn(list).flatMap((id) => pathsOf(`${list}/${encodeURIComponent(id)}${rest}`))
        : [template];
    };
    for (const route of routes) {
      for (const bare of pathsOf(route.path)) {
        const path = bare + (queries[route.name] ?? (route.query?.shape.cursor ? '?limit=500' : ''));
        const { status, body } = await api.request('GET', path);
        if (status !== 200) continue;
        answers.push({ as, path, body });
        lists.set(bare, body.data);
        if (route.name === 'listRuns')
          lists.set('/v1/runs', [...(lists.get('/v1/runs') ?? []), ...body.data]);
      }
    }
  }
  return answers;
}
