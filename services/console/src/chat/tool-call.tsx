import { Anchor, Badge, Loader, Stack } from '@mantine/core';
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { CodeBlock } from '../markdown/code-block.tsx';
import { ApprovalCard } from './approval-card.tsx';
import { Fold } from './fold.tsx';
import type { ToolRow } from './rows.ts';
import { Images, StoredFiles } from './stored-files.tsx';
import { useText } from './text.ts';
import { asPlainOutput, gistOf, inputAsCode } from './tool-text.ts';
import classes from './rows.module.css';

interface ToolCallProps {
  row: ToolRow;
  /** What it has printed so far. */
  output?: string;
  /** Its run is going on. A fork may hold a call that nothing will ever finish. */
  active: boolean;
}

const statusColors = { error: 'red', denied: 'orange', cancelled: 'gray', unknown: 'yellow' } as const;

export function ToolCall({ row, output, active }: ToolCallProps): ReactNode {
  const t = useText();
  const { call, result, approval, started, files, children } = row;
  if (approval && active) return <ApprovalCard key={approval.approval_id} approval={approval} />;
  const status = result?.status ?? (active ? undefined : 'unknown');

  return (
    <Stack gap={6}>
      <div className={classes.tool}>
        <Fold
          summary={
            <>
              <strong>{call.name}</strong>
              <span className={classes.gist}>{gistOf(call.input)}</span>
              {status === undefined ? (
                <Loader size={14} role="img" aria-label={started ? t.running : t.waiting} />
              ) : status === 'ok' ? (
                <Check size={15} className={classes.ok} role="img" aria-label={t.ok} />
              ) : (
                <Badge color={statusColors[status]} size="sm" flex="none">
                  {t[status]}
                </Badge>
              )}
            </>
          }
        >
          <Stack gap={6}>
            <CodeBlock {...inputAsCode(call.input)} />
            {result?.output && <CodeBlock code={asPlainOutput(result.output)} />}
            <Images images={result?.images} />
          </Stack>
        </Fold>
        {!result && output && (
          <div className={classes.live} role="log" aria-live="off" aria-label={t.output} tabIndex={0}>
            <pre>{asPlainOutput(output)}</pre>
          </div>
        )}
      </div>
      {children.map(({ child_session_id: id, agent, input }) => (
        <Anchor key={id} component={Link} to={`/chat/${id}`} size="sm" pl="sm" truncate>
          ↳ {agent}: {input.slice(0, 200)}
        </Anchor>
      ))}
      <StoredFiles files={files} />
    </Stack>
  );
}
