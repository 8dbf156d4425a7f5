import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import classes from './rows.module.css';

/** What is folded away is not drawn until it is opened. */
export function Fold({ summary, children }: { summary: ReactNode; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className={classes.fold} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <ChevronRight size={14} className={classes.chevron} />
        {summary}
      </summary>
      {open && <div className={classes.folded}>{children}</div>}
    </details>
  );
}
