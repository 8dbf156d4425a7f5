import { ImageOff } from 'lucide-react';
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { Fragment, memo, type ReactNode } from 'react';
import { CodeBlock } from './code-block.tsx';
import { useText } from './text.ts';
import classes from './markdown.module.css';

/** Past these, text is shown as it is. Nesting without end would crash the tab. */
const limits = { characters: 200_000, depth: 24 };

/** Markdown from a model or a user. Its tokens become elements, never markup, so HTML in it stays text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const tokens = parse(text);
  return <div className={classes.markdown}>{tokens ? draw(tokens, 0) : <p>{text}</p>}</div>;
});

function parse(text: string): Token[] | undefined {
  try {
    return text.length > limits.characters ? undefined : Lexer.lex(text);
  } catch {
    return undefined;
  }
}

function draw(tokens: Token[], depth: number): ReactNode {
  return tokens.map((token, index) => (
    <Fragment key={index}>
      {depth > limits.depth ? token.raw : drawOne(token as MarkedToken, depth + 1)}
    </Fragment>
  ));
}

function drawOne(token: MarkedToken, depth: number): ReactNode {
  const inside =
    'tokens' in token && token.tokens && token.type !== 'image' ? draw(token.tokens, depth) : undefined;
  switch (token.type) {
    case 'text':
      return inside ?? withCharacters(token.text);
    case 'escape':
      return token.text;
    case 'html':
      return token.block ? <p>{token.text.trimEnd()}</p> : token.text;
    case 'paragraph':
      return <p>{inside}</p>;
    case 'heading': {
      // The page has its own h1.
      const Heading = `h${Math.min(token.depth + 1, 6)}` as 'h2';
      return <Heading>{inside}</Heading>;
    }
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return <token.type>{inside}</token.type>;
    case 'br':
    case 'hr':
      return <token.type />;
    case 'list':
      return token.ordered ? (
        <ol start={Number(token.start)}>{draw(token.items, depth)}</ol>
      ) : (
        <ul>{draw(token.items, depth)}</ul>
      );
    case 'list_item':
      return <li>{inside}</li>;
    case 'checkbox':
      return <TaskBox checked={token.checked} />;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0]} />;
    case 'link':
      return token.autolink ? (
        <OutsideLink href={token.href}>{token.text}</OutsideLink>
      ) : (
        <OutsideLink href={withCharacters(token.href)}>{inside}</OutsideLink>
      );
    case 'image':
      return <UnloadedImage href={withCharacters(token.href)} alt={token.text} />;
    case 'table':
      return drawTable(token, depth);
    case 'space':
    case 'def':
      return null;
  }
}

function drawTable({ header, rows }: Tokens.Table, depth: number): ReactNode {
  const drawRow = (cells: Tokens.TableCell[], row: number): ReactNode => (
    <tr key={row}>
      {cells.map(({ header, align, tokens }, column) => {
        const Cell = header ? 'th' : 'td';
        return (
          <Cell key={column} style={{ textAlign: align ?? undefined }}>
            {draw(tokens, depth)}
          </Cell>
        );
      })}
    </tr>
  );
  return (
    <div className={classes.table} tabIndex={0}>
      <table>
        <thead>{drawRow(header, 0)}</thead>
        <tbody>{rows.map(drawRow)}</tbody>
      </table>
    </div>
  );
}

const entities = document.createElement('textarea');

/** The lexer leaves references such as &amp; to the browser, which is given nothing but those. */
function withCharacters(text: string): string {
  return text.replaceAll(/&#?\w{1,32};/g, (reference) => {
    entities.innerHTML = reference;
    return entities.value;
  });
}

function OutsideLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  if (!/^(https?|mailto):/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** Loading an image would send its address, with whatever a model was led to put in it, to another host. */
function UnloadedImage({ href, alt }: { href: string; alt: string }): ReactNode {
  const t = useText();
  return (
    <OutsideLink href={href}>
      <ImageOff size={14} /> {alt ? `${t.image}: ${alt}` : t.image}
    </OutsideLink>
  );
}

function TaskBox({ checked }: { checked: boolean }): ReactNode {
  return <input type="checkbox" checked={checked} disabled aria-label={useText().done} />;
}
