import { ActionIcon, Alert, Button, Group, Loader, Stack, Text } from '@mantine/core';
import { rewindSession } from '@tenon/contracts';
import { ChartGantt, CircleAlert, GitBranch, type LucideIcon, Undo2 } from 'lucide-react';
import { type ReactNode, useDeferredValue } from 'react';
import { useNavigate } from 'react-router';
import { useAccount } from '../api/account.ts';
import { useAction } from '../api/hooks.ts';
import { useFormat } from '../language/format.ts';
import { Copy } from '../markdown/copy.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { Fold } from './fold.tsx';
import type { Row } from './rows.ts';
import { Images, StoredFiles } from './stored-files.tsx';
import { useText } from './text.ts';
import { ToolCall } from './tool-call.tsx';
import classes from './rows.module.css';

export interface RowActions {
  session: string;
  activeRun: string | null;
  fork: (throughSeq?: number) => void;
  rewind: (message: { seq: number; text: string }) => void;
}

interface RowProps<Type extends Row['type'] = Row['type']> {
  row: Extract<Row, { type: Type }>;
  actions: RowActions;
}

export function RowView({ row, output, actions }: RowProps & { output?: string }): ReactNode {
  const t = useText();
  switch (row.type) {
    case 'user':
      return <UserMessage row={row} actions={actions} />;
    case 'assistant':
      return <Answer row={row} actions={actions} />;
    case 'tool':
      return (
        <ToolCall row={row} output={output} active={row.run !== null && row.run === actions.activeRun} />
      );
    case 'end':
      return <RunEnd row={row} actions={actions} />;
    case 'rewound':
      return <Rewound row={row} actions={actions} />;
    case 'board':
      return (
        <Text size="sm" c="dimmed">
          {row.text}
        </Text>
      );
    case 'compacted':
      return (
        <Fold summary={t.compacted}>
          <Markdown text={row.summary} />
        </Fold>
      );
    case 'command':
      return (
        <div className={classes.command}>
          <strong>{row.command}</strong>
          {row.text}
        </div>
      );
    case 'unsent':
      return (
        <Stack className={classes.user} align="flex-end" gap={4}>
          <div className={classes.bubble} data-unsent>
            {row.text || '…'}
          </div>
          <Text size="xs" c="dimmed">
            {t.waitsItsTurn}
          </Text>
        </Stack>
      );
    case 'working':
      return <Loader type="dots" size="sm" role="img" aria-label={t.working} />;
  }
}

function Action({
  label,
  icon: Icon,
  onClick,
}: {
  label: string;
  icon: LucideIcon;
  onClick: () => void;
}): ReactNode {
  return (
    <ActionIcon variant="subtle" color="gray" aria-label={label} title={label} onClick={onClick}>
      <Icon size={14} />
    </ActionIcon>
  );
}

function UserMessage({ row: { seq, message }, actions }: RowProps<'user'>): ReactNode {
  const t = useText();
  const { me } = useAccount();
  const { text, parts, files, user } = message;
  return (
    <Stack className={classes.user} align="flex-end" gap={6}>
      {user && user !== me?.user && (
        <Text size="xs" c="dimmed">
          {user}
        </Text>
      )}
      <Images images={parts.filter((part) => part.type === 'image')} />
      <StoredFiles files={files} />
      <div className={classes.said}>
        {!actions.activeRun && (
          <span className={classes.onHover}>
            <Action label={t.rewindHere} icon={Undo2} onClick={() => actions.rewind({ seq, text })} />
          </span>
        )}
        {text && <div className={classes.bubble}>{text}</div>}
      </div>
    </Stack>
  );
}

function Answer({ row }: RowProps<'assistant'>): ReactNode {
  const t = useText();
  // Parsing a long answer must not hold up typing.
  const text = useDeferredValue(row.text);
  return (
    <Stack gap={6}>
      {row.reasoning && (
        <Fold
          summary={
            <>
              {t.reasoning} {row.streaming && !row.text && <Loader type="dots" size="xs" />}
            </>
          }
        >
          <div className={classes.reasoning}>{row.reasoning}</div>
        </Fold>
      )}
      {text && <Markdown text={text} />}
      {row.notices?.map((notice) => (
        <Text key={notice} size="xs" c="dimmed">
          {notice}
        </Text>
      ))}
    </Stack>
  );
}

function RunEnd({ row: { seq, run, outcome, usage, text }, actions }: RowProps<'end'>): ReactNode {
  const [t, format] = [useText(), useFormat()];
  const navigate = useNavigate();
  const tokens = usage.input_tokens + usage.output_tokens;
  const facts = [
    outcome === 'cancelled' && t.stopped,
    tokens > 0 && t.tokens(format.compact(tokens)),
    usage.cost_usd > 0 && format.usd(usage.cost_usd),
  ];
  return (
    <>
      {outcome === 'failed' && (
        <Alert
          color="red"
          icon={<CircleAlert size={18} />}
          title={t.runFailed}
          mb={4}
          style={{ overflowWrap: 'anywhere' }}
        >
          {text}
        </Alert>
      )}
      <Group className={classes.end} gap={0}>
        {text && <Copy text={text} />}
        <Action label={t.forkHere} icon={GitBranch} onClick={() => actions.fork(seq)} />
        <Action label={t.timeline} icon={ChartGantt} onClick={() => void navigate(`/runs/${run}`)} />
        <Text size="xs" c="dimmed" ml={6}>
          {facts.filter(Boolean).join(' · ')}
        </Text>
      </Group>
    </>
  );
}

function Rewound({ row, actions }: RowProps<'rewound'>): ReactNode {
  const t = useText();
  const undo = useAction(rewindSession);
  return (
    <Group justify="center" gap="xs" py="xs">
      <Text size="xs" c="dimmed">
        {t.rewound(row.filesChanged)}
      </Text>
      <Button
        variant="default"
        size="compact-xs"
        loading={undo.isPending}
        onClick={() => undo.mutate({ params: { id: actions.session }, body: { undo: true } })}
      >
        {t.undo}
      </Button>
    </Group>
  );
}
