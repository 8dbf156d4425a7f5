import {
  type InputPart,
  searchSessions,
  parseCommand,
  runCommand,
  textOf,
  type WhenBusy,
} from '@tenon/contracts';
import { clientFor } from '../api/credentials.ts';
import { queries, refresh } from '../api/hooks.ts';
import { conversationOf } from './conversation.ts';

/** Sends a message, or runs a slash command. Returns the session to go on in. */
export async function submit(id: string, input: InputPart[], whenBusy: WhenBusy): Promise<string> {
  const command = textOf(input).trim();
  if (input.some(({ type }) => type !== 'text') || !parseCommand(command)) {
    await conversationOf(id).send(input, whenBusy);
    refresh(searchSessions);
    return id;
  }
  const { session, text } = await clientFor(runCommand).call(runCommand, {
    params: { id },
    body: { command },
  });
  conversationOf(session.id).showCommand(command, text, session.last_seq);
  void queries.invalidateQueries();
  return session.id;
}
