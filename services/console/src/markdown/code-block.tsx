import { lazy, type ReactNode, Suspense } from 'react';
import { Copy } from './copy.tsx';
import classes from './markdown.module.css';

const Highlighted = lazy(() => import('./highlighted.tsx'));
const longestHighlighted = 30_000;

interface CodeBlockProps {
  code: string;
  language?: string;
  /** Shows all of it, with nothing to scroll to. */
  wrap?: boolean;
}

export function CodeBlock({ code, language, wrap }: CodeBlockProps): ReactNode {
  return (
    <div className={classes.code}>
      <pre tabIndex={0} data-wrap={wrap}>
        <code>
          {language && code.length <= longestHighlighted ? (
            <Suspense fallback={code}>
              <Highlighted code={code} language={language} />
            </Suspense>
          ) : (
            code
          )}
        </code>
      </pre>
      <Copy text={code} className={classes.copy} />
    </div>
  );
}
