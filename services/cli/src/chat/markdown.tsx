import { Box, Text } from 'ink';
import { lexer, type MarkedToken, type Token } from 'marked';
import type { ReactNode } from 'react';
import { printable } from '../client/printable.ts';

/** Ink cannot measure a tab. */
export function displayable(text: string): string {
  return printable(text).replaceAll('\t', '    ');
}

/** A link shows its address, so that its text cannot hide where it leads. HTML stays as it was written. */
export function Markdown({ text }: { text: string }): ReactNode {
  return (
    <Box flexDirection="column" gap={1}>
      {blocks(lexer(displayable(text)))}
    </Box>
  );
}

function blocks(tokens: Token[]): ReactNode[] {
  return (tokens as MarkedToken[])
    .filter(({ type }) => type !== 'space' && type !== 'checkbox')
    .map((token, index) => <Block key={index} token={token} />);
}

function Block({ token }: { token: MarkedToken }): ReactNode {
  switch (token.type) {
    case 'heading':
      return (
        <Text bold underline={token.depth === 1}>
          {inline(token.tokens)}
        </Text>
      );
    case 'paragraph':
    case 'text':
      return <Text>{token.tokens ? inline(token.tokens) : token.text}</Text>;
    case 'code':
      return (
        <Box paddingLeft={2}>
          <Text color="cyan">{token.text}</Text>
        </Box>
      );
    case 'blockquote':
      return <Marked mark="│ ">{blocks(token.tokens)}</Marked>;
    case 'list':
      return (
        <Box flexDirection="column">
          {token.items.map(({ tokens, task, checked }, index) => (
            <Marked
              key={index}
              mark={
                task ? `[${checked ? 'x' : ' '}] ` : token.ordered ? `${Number(token.start) + index}. ` : '• '
              }
            >
              {blocks(tokens)}
            </Marked>
          ))}
        </Box>
      );
    default:
      return <Text>{token.raw.trimEnd()}</Text>;
  }
}

export function Marked({
  mark,
  color,
  children,
}: {
  mark: string;
  color?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Box>
      <Box flexShrink={0}>
        <Text color={color}>{mark}</Text>
      </Box>
      <Box flexDirection="column">{children}</Box>
    </Box>
  );
}

function inline(tokens: Token[]): ReactNode[] {
  return (tokens as MarkedToken[]).map((token, key) => {
    switch (token.type) {
      case 'strong':
      case 'em':
      case 'del':
        return (
          <Text
            key={key}
            bold={token.type === 'strong'}
            italic={token.type === 'em'}
            strikethrough={token.type === 'del'}
          >
            {inline(token.tokens)}
          </Text>
        );
      case 'codespan':
        return (
          <Text key={key} color="cyan">
            {token.text}
          </Text>
        );
      // The parser decodes entities, and &#27; is an escape.
      case 'link':
      case 'image':
        return printable(token.text === token.href ? token.href : `${token.text} (${token.href})`);
      case 'escape':
        return token.text;
      case 'br':
        return '\n';
      default:
        return token.raw;
    }
  });
}
