import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { TenonClient } from '@tenon/client';
import { freePort } from '@tenon/servers';
import { post, streamTurn, throughput } from './measure.ts';
import type { Stage } from './stage.ts';

export type Seed = { role: 'user' | 'assistant'; content: string }[];

/** Something that holds conversations. */
export interface Contender {
  open(seed?: Seed): Promise<string>;
  /** Returns the milliseconds to the first token. */
  turn(conversation: string, input: string): Promise<number>;
}

export interface Peer extends Contender {
  pid: number;
}

export async function tenonContender(
  stage: Stage,
  code: string = 'bench',
  tenant: object = {},
): Promise<Contender> {
  return contenderOf(stage, await stage.tenant(code, { tenant, agent: { tools: ['write_file'] } }));
}

export function contenderOf(stage: Stage, admin: TenonClient): Contender {
  const key = admin.options.key as string;
  const headers = { authorization: `Bearer ${key}` };
  return {
    open: async (messages) =>
      (await post<{ id: string }>(`${stage.url}/v1/sessions`, { messages }, headers)).id,
    turn: (id, input) => streamTurn(`${stage.url}/v1/sessions/${id}/runs`, { input, stream: true }, headers),
  };
}

/** On the same Postgres server and the same provider as Tenon. */
export async function langGraphContender(stage: Stage): Promise<Peer> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  await stage.sql('create database langgraph');
  const { pid = 0 } = await stage.peer(
    [
      'langgraph.js',
      String(port),
      stage.databaseUrl('langgraph'),
      stage.providerUrl,
      join(stage.home, 'langgraph'),
    ],
    'listening',
  );
  return {
    pid,
    async open(seed) {
      const thread_id = randomUUID();
      if (seed) await post(url, { thread_id, seed });
      return thread_id;
    },
    turn: (thread_id, input) => streamTurn(url, { thread_id, input }),
  };
}

function seedOf(messages: number): Seed {
  return Array.from({ length: messages }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: `Message ${index}. ${'Some words about the work in hand. '.repeat(6)}`,
  }));
}

/** Turns in `count` sessions that were seeded beforehand. No session has two turns at once. */
export async function inLongSessions(
  contender: Contender,
  count: number,
  messages: number,
): Promise<() => Promise<void>> {
  const idle: string[] = [];
  await throughput(count, 4, async () =>
    idle.push(await contender.open(messages > 0 ? seedOf(messages) : undefined)),
  );
  return async () => {
    const conversation = idle.shift() ?? '';
    await contender.turn(conversation, 'hello');
    idle.push(conversation);
  };
}
