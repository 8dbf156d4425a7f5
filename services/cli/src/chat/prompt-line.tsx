import { parseCommand, spellOutHidden } from '@tenon/contracts';
import { Box, type Key, Text, useApp, useInput, usePaste } from 'ink';
import { type ReactNode, useReducer, useState } from 'react';
import { oneLine } from '../client/output.ts';
import type { Conversation } from './conversation.ts';
import { Editor, firstCharacter, suggestions } from './editor.ts';
import { displayable, Marked } from './markdown.tsx';

const mostSuggestions = 6;

export function PromptLine({ conversation }: { conversation: Conversation }): ReactNode {
  const [editor] = useState(() => new Editor());
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const { exit } = useApp();

  function enter(): void {
    const line = editor.enter();
    if (!line) return;
    if (['exit', 'quit'].includes(parseCommand(line)?.name ?? '')) return exit();
    void conversation.submit(line).then((draft) => {
      if (draft && !editor.text) editor.set(spellOutHidden(draft));
      redraw();
    });
  }

  function press(input: string, key: Key): void {
    const { run, commands } = conversation.state;
    if (key.ctrl && input === 'c') {
      if (editor.text) editor.set('');
      else if (run) conversation.stop();
      else exit();
    } else if (key.ctrl && input === 'd' && !editor.text) exit();
    else if (key.escape) conversation.stop();
    else if (key.tab) editor.complete(commands);
    else if (key.return && (key.meta || key.shift)) editor.insert('\n');
    else if (key.return) enter();
    else if (!input.includes('\r')) editor.press(input, key);
    else {
      // Keys that were typed fast arrive as one piece.
      for (const [index, piece] of input.split('\r').entries()) {
        if (index > 0) enter();
        editor.insert(piece);
      }
    }
  }

  useInput((input, key) => {
    press(input, key);
    redraw();
  });
  usePaste((text) => {
    editor.insert(text);
    redraw();
  });

  const { words, state } = conversation;
  const under = firstCharacter(editor.after).replace('\n', '');
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Box borderStyle="round" borderDimColor paddingX={1}>
        <Marked mark="> " color="green">
          <Text>
            {displayable(editor.before)}
            <Text inverse>{displayable(under) || ' '}</Text>
            {displayable(editor.after.slice(under.length))}
            {!editor.text && state.requests.length === 0 && <Text dimColor>{words.placeholder}</Text>}
          </Text>
        </Marked>
      </Box>
      {suggestions(editor.text, state.commands)
        .slice(0, mostSuggestions)
        .map(({ name, usage, description }) => (
          <Text key={name} wrap="truncate-end">
            {`  ${oneLine(`/${name} ${usage}`)}  `}
            <Text dimColor>{oneLine(description)}</Text>
          </Text>
        ))}
    </Box>
  );
}
