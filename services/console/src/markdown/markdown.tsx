import { ImageOff } from 'lucide-react';
import { memo, type ReactElement, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { CodeBlock } from './code-block.tsx';
import { useText } from './text.ts';
import classes from './markdown.module.css';

/** Parsing is worse than linear in some inputs, so longer text is shown as it is. */
const longestParsed = 100_000;

function OutsideLink({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !/^(https?|mailto):/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** Loading an image would send its address, with whatever a model was led to put in it, to another host. */
function UnloadedImage({ src, alt }: { src?: string; alt?: string }): ReactNode {
  const t = useText();
  return (
    <OutsideLink href={src}>
      <ImageOff size={14} /> {alt ? `${t.image}: ${alt}` : t.image}
    </OutsideLink>
  );
}

function TaskBox({ checked }: { checked?: boolean }): ReactNode {
  return <input type="checkbox" checked={checked} disabled aria-label={useText().done} />;
}

const components: Components = {
  a: OutsideLink,
  img: UnloadedImage,
  input: TaskBox,
  pre: ({ children }) => {
    const { props } = children as ReactElement<{ className?: string; children?: string }>;
    const code = (props.children ?? '').replace(/\n$/, '');
    return <CodeBlock code={code} language={props.className?.replace('language-', '')} />;
  },
  table: ({ children }) => (
    <div className={classes.table} tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

const plugins = [remarkGfm];

/** Markdown from a model or a user. HTML in it stays text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className={classes.markdown}>
      {text.length > longestParsed ? (
        <p>{text}</p>
      ) : (
        <ReactMarkdown remarkPlugins={plugins} components={components}>
          {text}
        </ReactMarkdown>
      )}
    </div>
  );
});
