import type { Message, RunAgentInput } from '@ag-ui/core';
import { AgentWork, type InputPart, TenonError, toParts, validate } from '@tenon/contracts';
import { inlineFile, refuseLinkedFile } from '../input-parts.ts';
import type { Visit } from '../run-feed.ts';
import type { SessionFields } from '../threads.ts';

/** A client sends the whole conversation each time. The session has all of it but the last message. */
export async function workOf(visit: Visit, { messages, context }: RunAgentInput): Promise<AgentWork> {
  const last = messages.at(-1);
  if (last?.role !== 'user')
    throw new TenonError(
      'invalid_request',
      'messages: the last must be the user’s, unless there is a resume.',
    );
  const input: InputPart[] = [];
  for (const part of toParts(last.content)) {
    if (part.type === 'text') input.push({ type: 'text', text: part.text });
    else if (part.source.type !== 'data') refuseLinkedFile();
    else input.push(await inlineFile(visit, { media_type: part.source.mimeType, base64: part.source.value }));
  }
  const known = context.map(({ description, value }) => `${description}: ${value}`).join('\n');
  if (known) input.push({ type: 'text', text: `\n\n[From the application:]\n${known}` });
  // The protocol has no cancel: a client that was stopped simply sends its next message.
  return validate(AgentWork, { input, when_busy: 'interrupt' }, 'messages');
}

/** The text of the earlier messages, for a thread that began elsewhere. Only an admin writes instructions. */
export function historyOf({ messages }: RunAgentInput): SessionFields['messages'] {
  return messages.slice(0, -1).flatMap((message) => {
    const content = textOf(message);
    return content.trim() ? [{ role: message.role === 'assistant' ? 'assistant' : 'user', content }] : [];
  });
}

function textOf(message: Message): string {
  if (message.role === 'tool' || message.role === 'activity' || message.role === 'reasoning') return '';
  return toParts(message.content ?? '')
    .map((part) => (part.type === 'text' ? part.text : ''))
    .join('');
}
