import { Anchor, Badge, Code, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useFormat } from '../../language/format.ts';
import { useSayValue } from '../text/say.ts';
import { Status } from './status.tsx';

const links: Record<string, string> = { run_id: '/runs/', workflow_run_id: '/workflow-runs/' };
const mostTags = 4;

/** Shows a value by what the API's naming says of it: `*_at` is a time, `*_usd` is money, and so on. */
export function Value({ name, value }: { name: string; value: unknown }): ReactNode {
  const format = useFormat();
  const sayValue = useSayValue();
  if (value == null || value === '')
    return (
      <Text span inherit c="dimmed">
        —
      </Text>
    );
  if (typeof value === 'boolean') return sayValue(value ? 'yes' : 'no');
  if (typeof value === 'number') {
    if (name.endsWith('usd')) return format.usd(value);
    if (name.endsWith('_ms')) return format.duration(value);
    return name === 'size' ? format.bytes(value) : format.number(value);
  }
  if (Array.isArray(value))
    return value.length > 0 ? <Tags tags={value.map(String)} /> : <Value name={name} value={null} />;
  if (typeof value !== 'string')
    return <Code style={{ overflowWrap: 'anywhere' }}>{JSON.stringify(value)}</Code>;

  if (/(^|_)at$/.test(name))
    return (
      <time dateTime={value} title={`${format.ago(value)} · ${value}`} style={{ whiteSpace: 'nowrap' }}>
        {format.time(value)}
      </time>
    );
  if (['status', 'state', 'risk'].includes(name)) return <Status value={value} />;
  if (['kind', 'mode', 'period', 'role', 'scope'].includes(name)) return sayValue(value);
  if (name in links)
    return (
      <Anchor component={Link} to={links[name] + value} inherit underline="always">
        {shortId(value)}
      </Anchor>
    );
  return value;
}

/** The start of an id is its time, so its end tells ids apart. */
export function shortId(id: string): string {
  return id.replace(/^([a-z]+_)\w{12,}(\w{8})$/, '$1…\u2060$2');
}

function Tags({ tags }: { tags: string[] }): ReactNode {
  return (
    <Group gap={4} title={tags.join('\n')}>
      {tags.slice(0, mostTags).map((tag, index) => (
        <Badge key={index} variant="default" radius="sm" tt="none" fw={400} maw="14rem">
          {tag}
        </Badge>
      ))}
      {tags.length > mostTags && `+${tags.length - mostTags}`}
    </Group>
  );
}
