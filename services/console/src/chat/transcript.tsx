import { ActionIcon } from '@mantine/core';
import { ArrowDown } from 'lucide-react';
import {
  type ReactNode,
  type Ref,
  type SyntheticEvent,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import type { ConversationView } from './conversation.ts';
import type { Row } from './rows.ts';
import { useText } from './text.ts';
import classes from './chat.module.css';

export interface TranscriptHandle {
  toEnd(): void;
}

interface TranscriptProps {
  ref: Ref<TranscriptHandle>;
  view: ConversationView;
  rows: Row[];
  onNearStart: () => void;
  children: (row: Row) => ReactNode;
}

const nearStartPx = 2000;
const atEndPx = 40;

/** Draws only the rows in view, and stays at the end until the reader leaves it. */
export function Transcript({ ref, view, rows, onNearStart, children }: TranscriptProps): ReactNode {
  const t = useText();
  const [scroller, content] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const list = useRef<VirtualizerHandle>(null);
  const following = useRef(true);
  // Rows that get their true height move the scroll position too, which is not the reader leaving.
  const touchedAt = useRef(-Infinity);
  const [away, setAway] = useState(false);

  const toEnd = (): void => {
    following.current = true;
    touchedAt.current = -Infinity;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  useImperativeHandle(ref, () => ({ toEnd }));

  useLayoutEffect(() => {
    list.current?.scrollToIndex(Number.MAX_SAFE_INTEGER, { align: 'end' });
    const observer = new ResizeObserver(
      () => following.current && scroller.current?.scrollTo({ top: scroller.current.scrollHeight }),
    );
    for (const element of [scroller.current, content.current]) observer.observe(element as HTMLElement);
    return () => observer.disconnect();
  }, [scroller, content]);

  // A page of events may hold too few rows to scroll at all.
  useEffect(() => {
    if (view.hasEarlier && !view.error && rows.length < 30) onNearStart();
  });

  function noteScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: SyntheticEvent): void {
    if (scrollHeight - scrollTop - clientHeight < atEndPx) following.current = true;
    else if (performance.now() - touchedAt.current < 1500) following.current = false;
    setAway(!following.current);
    if (!following.current && scrollTop < nearStartPx) onNearStart();
  }

  function noteTouch({ type, target }: SyntheticEvent): void {
    const isUnfolding = type !== 'wheel' && (target as Element).closest('summary');
    if (isUnfolding) following.current = false;
    if (!(target as Element).closest('button, input, textarea') || type === 'wheel')
      touchedAt.current = performance.now();
  }

  return (
    <div className={classes.transcript}>
      <div
        ref={scroller}
        className={classes.scroller}
        role="region"
        aria-label={t.transcript}
        tabIndex={0}
        onScroll={noteScroll}
        onWheel={noteTouch}
        onTouchMove={noteTouch}
        onPointerDown={noteTouch}
        onKeyDown={noteTouch}
      >
        <div ref={content} className={classes.column}>
          <Virtualizer ref={list} scrollRef={scroller} data={rows} shift={view.prepended} bufferSize={400}>
            {(row) => (
              <div key={row.key} className={classes.row} data-row={row.type}>
                {children(row)}
              </div>
            )}
          </Virtualizer>
        </div>
      </div>
      {away && (
        <ActionIcon
          className={classes.toEnd}
          variant="default"
          radius="xl"
          size="lg"
          aria-label={t.toEnd}
          onClick={toEnd}
        >
          <ArrowDown size={16} />
        </ActionIcon>
      )}
    </div>
  );
}
