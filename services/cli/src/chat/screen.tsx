import { spellOutHidden } from '@tenon/contracts';
import { Box, Static, Text, useWindowSize } from 'ink';
import { type ReactNode, useSyncExternalStore } from 'react';
import { inputLines } from '../client/approver.ts';
import { oneLine } from '../client/output.ts';
import type { ChatState, Conversation } from './conversation.ts';
import { CallView, EntryView } from './entries.tsx';
import { displayable } from './markdown.tsx';
import { PromptLine } from './prompt-line.tsx';
import type { Request } from './transcript.ts';
import type { Words } from './words.ts';

/** What the prompt and the status take, with room for suggestions. */
const reservedRows = 13;

export function Screen({ conversation }: { conversation: Conversation }): ReactNode {
  const state = useSyncExternalStore(conversation.subscribe, () => conversation.state);
  const { columns, rows } = useWindowSize();
  const { words } = conversation;
  const [request] = state.requests;
  // Ink can redraw only what fits on the screen. The whole answer is printed once it is complete.
  const room = Math.max(rows - reservedRows, 3);
  const tail = (text: string): string =>
    displayable(text.slice(-room * columns))
      .trim()
      .split('\n')
      .slice(-room)
      .join('\n');
  return (
    <>
      <Static items={state.entries}>
        {(entry, index) => (
          <Box key={index} width={columns} flexDirection="column" marginBottom={1}>
            <EntryView entry={entry} words={words} />
          </Box>
        )}
      </Static>
      <Box flexDirection="column" justifyContent="flex-end" maxHeight={room} overflowY="hidden">
        <Box flexDirection="column" flexShrink={0}>
          {state.reasoning && !state.text && (
            <Text dimColor italic>
              {tail(state.reasoning)}
            </Text>
          )}
          {state.text && <Text>{tail(state.text)}</Text>}
          {state.calls.map((call) => (
            <CallView key={call.call_id} call={call} />
          ))}
        </Box>
      </Box>
      {request ? (
        <Question request={request} words={words} />
      ) : (
        state.run && <Text color="yellow">{words.working}</Text>
      )}
      <PromptLine conversation={conversation} />
      <Text dimColor wrap="truncate-end">{`  ${oneLine(statusOf(state, words), 200)}`}</Text>
    </>
  );
}

function Question({ request, words }: { request: Request; words: Words }): ReactNode {
  const session = request.grant && `${words.allowSession} (${oneLine(spellOutHidden(request.grant))})`;
  return (
    <Box flexDirection="column">
      <Text color="yellow" bold wrap="truncate-end">
        {oneLine(spellOutHidden([request.name, ...inputLines(request)].join(' ')), 200)}
      </Text>
      <Text color="yellow">{[words.allow, session, words.edit, words.deny].filter(Boolean).join(' · ')}</Text>
    </Box>
  );
}

function statusOf({ session, report }: ChatState, words: Words): string {
  const used =
    report &&
    (report.share === null ? report.tokens.toLocaleString('en') : `${Math.round(report.share * 100)}%`);
  return [
    session.agent,
    session.model ?? report?.model,
    session.reasoning_effort,
    session.permissions.mode,
    session.user,
    used && `${words.context} ${used}`,
    report && `$${report.usage.cost_usd.toFixed(4)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}
