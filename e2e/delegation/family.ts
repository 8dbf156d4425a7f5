import type { Answer, Api, Asked, Json, Script } from '@tenon/testing';

export function call(name: string, input: object): Answer {
  return { calls: [{ name, input }] };
}

export function delegate(...tasks: (string | object)[]): Answer {
  return call('delegate', {
    tasks: tasks.map((task) => (typeof task === 'string' ? { input: task } : task)),
  });
}

/** Answers with the results of the last calls. */
export const relay: Script = ({ results }) => results.join('\n');

export function taskOf({ userTexts }: Asked): string {
  return userTexts.findLast((text) => !text.startsWith('<task_frame>')) ?? '';
}

/** Gives each conversation the script that its latest message names. `*` is for all others. */
export function byTask(scripts: Record<string, Script>): Script {
  return (asked) => (scripts[taskOf(asked)] ?? scripts['*'])?.(asked) ?? { status: 400 };
}

export async function childrenOf(api: Api, session: string): Promise<Json[]> {
  return (await api.events(session, 'child.started')).map(({ data }) => data);
}
