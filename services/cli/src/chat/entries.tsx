import { spellOutHidden } from '@tenon/contracts';
import { Box, Text } from 'ink';
import type { ReactNode } from 'react';
import { inputLines } from '../client/approver.ts';
import { oneLine } from '../client/output.ts';
import { displayable, Markdown, Marked } from './markdown.tsx';
import type { Call, Entry } from './transcript.ts';
import type { Words } from './words.ts';

const outputLines = 4;

export function EntryView({ entry, words }: { entry: Entry; words: Words }): ReactNode {
  switch (entry.type) {
    case 'user':
      return (
        <Marked mark="> " color="green">
          <Text bold>{displayable(entry.text)}</Text>
        </Marked>
      );
    case 'assistant':
      return <Markdown text={entry.text} />;
    case 'reasoning':
      return (
        <Text dimColor italic>
          {oneLine(entry.text, 200)}
        </Text>
      );
    case 'notice':
      return <Text dimColor>{displayable(entry.text)}</Text>;
    case 'error':
      return <Text color="red">{displayable(entry.text)}</Text>;
    case 'call':
      return <CallView call={entry.call} status={entry.status} />;
    case 'approval': {
      const { request } = entry;
      const title = `${request.requires_admin ? words.adminApproval : words.approval}: ${request.name} (${words.risk} ${request.risk})`;
      return (
        <Box flexDirection="column" borderStyle="round" borderColor="yellow" paddingX={1}>
          <Text bold>{spellOutHidden(title)}</Text>
          <Text color="cyan">{displayable(spellOutHidden(inputLines(request).join('\n')))}</Text>
          <Text dimColor>{spellOutHidden(request.reason)}</Text>
        </Box>
      );
    }
  }
}

/** Folded: the start of a result or, while there is no status yet, the end of the output so far. */
export function CallView({ call, status }: { call: Call; status?: string }): ReactNode {
  const lines = displayable(call.output)
    .split('\n')
    .filter((line) => line.trim());
  const shown = status ? lines.slice(0, outputLines) : lines.slice(-outputLines);
  return (
    <Marked mark="● " color={status ? (status === 'ok' ? 'green' : 'red') : 'yellow'}>
      <Text wrap="truncate-end">
        <Text bold>{oneLine(call.name)}</Text> {oneLine(inputLines(call).join(' '), 200)}
      </Text>
      {shown.map((line, index) => (
        <Text key={index} dimColor wrap="truncate-end">
          {oneLine(line, 300)}
        </Text>
      ))}
      {status && lines.length > outputLines && <Text dimColor>… +{lines.length - outputLines}</Text>}
    </Marked>
  );
}
