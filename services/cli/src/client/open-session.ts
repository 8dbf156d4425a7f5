import type { TenonClient } from '@tenon/client';
import { createSession, getSession, type Session, TenonError, updateSession } from '@tenon/contracts';

export interface SessionOptions {
  agent?: string;
  model?: string;
  session?: string;
}

/** The session that is named, or else a new one. A session can change its model, but not its agent. */
export async function openSession(
  client: TenonClient,
  { session: id, agent, model }: SessionOptions,
): Promise<Session> {
  if (id === undefined) return client.call(createSession, { body: { agent, model } });
  const session = await client.call(getSession, { params: { id } });
  if (agent && agent !== session.agent)
    throw new TenonError(
      'invalid_request',
      `--agent: this session is with "${session.agent}". Start a new one to ask "${agent}".`,
    );
  return model ? client.call(updateSession, { params: { id }, body: { model } }) : session;
}
