import { Paper, Stack, Text } from '@mantine/core';
import { listEvents, type RunActivity, type StoredEvent, type TimelineRow } from '@tenon/contracts';
import { Bot, Cpu, Dot, type LucideIcon, Scale, ShieldCheck, Wrench } from 'lucide-react';
import { type CSSProperties, type ReactNode, useState } from 'react';
import { useApi } from '../../api/hooks.ts';
import { useFormat } from '../../language/format.ts';
import { Loaded } from '../../shell/states.tsx';
import { Data } from '../show/data.tsx';
import { Status } from '../show/status.tsx';
import { Facts } from '../show/table.tsx';
import { useSay, useSayValue } from '../text/say.ts';
import classes from './timeline.module.css';

const looks: Record<string, { icon: LucideIcon; colour: string }> = {
  model: { icon: Cpu, colour: 'indigo' },
  tool: { icon: Wrench, colour: 'teal' },
  subagent: { icon: Bot, colour: 'grape' },
  decision: { icon: Scale, colour: 'cyan' },
  approval: { icon: ShieldCheck, colour: 'orange' },
};

interface Props {
  run: RunActivity;
  /** Present if the content may be read, with whom to act as for that. */
  reader?: { user?: string };
}

export function Timeline({ rows, ...props }: Props & { rows: TimelineRow[] }): ReactNode {
  const say = useSay();
  const [opened] = useState(Date.now);
  const { created_at, ended_at } = props.run;
  const times = rows.flatMap((row) => [row.started_at, row.ended_at ?? row.started_at]).map(Date.parse);
  const start = Date.parse(created_at);
  const end = Math.max(start + 1, ended_at ? Date.parse(ended_at) : opened, ...times);
  if (rows.length === 0) return null;
  return (
    <Paper
      withBorder
      component="ol"
      className={classes.timeline}
      aria-label={say(['Timeline', '时间线', 'タイムライン', '타임라인'])}
    >
      {rows.map((row) => (
        <Row key={row.id} row={row} start={start} end={end} {...props} />
      ))}
    </Paper>
  );
}

function Row({
  row,
  start,
  end,
  run,
  reader,
}: Props & { row: TimelineRow; start: number; end: number }): ReactNode {
  const format = useFormat();
  const sayValue = useSayValue();
  const [isOpen, setOpen] = useState(false);
  const { icon: Icon, colour } = looks[row.type] ?? { icon: Dot, colour: 'gray' };
  const from = Date.parse(row.started_at);
  const ms = Math.max((row.ended_at ? Date.parse(row.ended_at) : end) - from, 0);
  const share = (part: number): string => `${(100 * part) / (end - start)}%`;
  const unfinished = run.ended_at ? 'cancelled' : row.type === 'approval' ? 'pending' : 'running';
  return (
    <li style={{ '--colour': `var(--mantine-color-${colour}-6)` } as CSSProperties}>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <Icon size={16} color="var(--colour)" role="img" aria-label={sayValue(row.type)} />
          <Text size="sm" fw={500} truncate>
            {[row.name, row.purpose && sayValue(row.purpose)].filter(Boolean).join(' · ')}
          </Text>
          <Status value={row.status ?? unfinished} />
          <span className={classes.track}>
            <span style={{ left: share(from - start), width: share(ms) }} />
          </span>
          <span className={classes.figure}>{format.duration(ms)}</span>
          <span className={classes.figure}>{row.usage && format.usd(row.usage.cost_usd)}</span>
        </summary>
        {isOpen && (
          <Stack p="sm" gap="sm">
            <Facts
              row={row}
              columns={[
                { path: 'started_at', label: 'at' },
                ...(row.run_id ? (['run_id'] as const) : []),
                ...(row.usage
                  ? (['usage.input_tokens', 'usage.cache_read_tokens', 'usage.output_tokens'] as const)
                  : []),
              ]}
            />
            {reader &&
              row.seqs.map((seq) => <Content key={seq} session={run.session_id} seq={seq} {...reader} />)}
          </Stack>
        )}
      </details>
    </li>
  );
}

function Content({ session, seq, user }: { session: string; seq: number; user?: string }): ReactNode {
  const query = useApi(
    listEvents,
    { user, params: { id: session }, query: { after: seq - 1, limit: 1 } },
    { staleTime: Infinity },
  );
  return <Loaded query={query}>{({ data: [event] }) => event && contentOf(event)}</Loaded>;
}

function contentOf({ type, data }: StoredEvent): ReactNode {
  if (type === 'tool.started' || type === 'approval.requested')
    return <Data label="input" value={data.input} />;
  if (type === 'tool.completed') return <Data label="output" value={data.output} />;
  if (type !== 'message.assistant') return <Data label="details" value={data} />;
  const calls = data.parts.flatMap((part) =>
    part.type === 'tool_call' ? [{ [part.name]: part.input }] : [],
  );
  return (
    <>
      <Data label="output" value={data.text} />
      {calls.length > 0 && <Data label="tools" value={calls} />}
    </>
  );
}
