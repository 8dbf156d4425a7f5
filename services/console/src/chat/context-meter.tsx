import { getSessionContext } from '@tenon/contracts';
import type { CSSProperties, ReactNode } from 'react';
import { useApi } from '../api/hooks.ts';
import { useFormat } from '../language/format.ts';
import { useText } from './text.ts';
import classes from './chat.module.css';

export function ContextMeter({ id }: { id: string }): ReactNode {
  const [t, format] = [useText(), useFormat()];
  const { data } = useApi(getSessionContext, { params: { id } });
  if (!data) return null;
  const { tokens, window, share, usage } = data;
  const used = t.tokens(
    window ? `${format.compact(tokens)} / ${format.compact(window)}` : format.compact(tokens),
  );
  return (
    <div className={classes.meter}>
      {share !== null && (
        <span
          className={classes.ring}
          role="img"
          aria-label={t.context(format.percent(share))}
          title={t.context(format.percent(share))}
          style={{ '--share': Math.min(share, 1) } as CSSProperties}
        />
      )}
      <span className={classes.tokens} title={t.context(used)}>
        {used}
      </span>
      <span title={t.cost}>{format.usd(usage.cost_usd)}</span>
    </div>
  );
}
