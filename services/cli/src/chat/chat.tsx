import type { TenonClient } from '@tenon/client';
import { listSessions, type Session, TenonError } from '@tenon/contracts';
import { render } from 'ink';
import { connect } from '../client/connect.ts';
import { openSession } from '../client/open-session.ts';
import { tell } from '../client/output.ts';
import { Tap, Telemetry } from '../stream-json/telemetry.ts';
import { Conversation } from './conversation.ts';
import { Screen } from './screen.tsx';
import { type Language, wordsIn } from './words.ts';

export interface ChatOptions {
  agent?: string;
  model?: string;
  resume?: string | true;
  lang?: Language;
  telemetryUrl?: string;
}

export async function chat(options: ChatOptions): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new TenonError(
      'invalid_request',
      'A chat needs a terminal. In a script or a pipe, use `tenon run`.',
    );
  const client = await connect();
  const words = wordsIn(options.lang);
  await using tap = options.telemetryUrl ? new Tap(options.telemetryUrl) : undefined;
  const telemetry = new Telemetry(tap ? [tap.send] : []);
  const conversation = new Conversation(client, await sessionFor(client, options), words, telemetry);
  await render(<Screen conversation={conversation} />, {
    exitOnCtrlC: false,
    interactive: true,
  }).waitUntilExit();
  await conversation.close();
  tell(`${words.resume} tenon chat --resume ${conversation.state.session.id}`);
}

async function sessionFor(client: TenonClient, { agent, model, resume }: ChatOptions): Promise<Session> {
  const session = resume === true ? await latestSession(client, agent) : resume || undefined;
  return openSession(client, { agent, model, session });
}

async function latestSession(client: TenonClient, agent?: string): Promise<string> {
  const { data } = await client.call(listSessions, { query: { agent } });
  const [latest] = data
    .filter(({ last_seq }) => last_seq > 0)
    .toSorted((a, b) => b.updated_at.localeCompare(a.updated_at));
  if (!latest) throw new TenonError('not_found', 'There is no conversation to resume.');
  return latest.id;
}
