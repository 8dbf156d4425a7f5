import { Alert, Button, Skeleton, Stack, Text, ThemeIcon } from '@mantine/core';
import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import { messageOf } from '@tenon/contracts';
import { CircleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useWords } from '../language/words.ts';

export function Loading(): ReactNode {
  const words = useWords();
  return (
    <Stack role="status" aria-busy aria-label={words.loading} gap="sm">
      {['100%', '100%', '60%'].map((width, row) => (
        <Skeleton key={row} height={32} width={width} />
      ))}
    </Stack>
  );
}

export function Problem({ error, retry }: { error: unknown; retry?: () => unknown }): ReactNode {
  const words = useWords();
  if (!error) return null;
  return (
    <Alert color="red" icon={<CircleAlert size={18} />} title={words.failed}>
      <Text size="sm" style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
        {messageOf(error)}
      </Text>
      {retry && (
        <Button variant="default" size="xs" mt="sm" onClick={() => void retry()}>
          {words.retry}
        </Button>
      )}
    </Alert>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  hint?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, hint, action }: EmptyProps): ReactNode {
  return (
    <Stack align="center" ta="center" gap="xs" px="md" py={48}>
      <ThemeIcon variant="light" size={48} radius="xl">
        <Icon size={22} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      {hint && (
        <Text component="div" c="dimmed" size="sm" maw={440}>
          {hint}
        </Text>
      )}
      {action}
    </Stack>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  /** Shown in place of an empty list. */
  empty?: ReactNode;
  children: (data: Data) => ReactNode;
}

export function Loaded<Data>({ query, empty, children }: LoadedProps<Data>): ReactNode {
  const { data, error, refetch } = query;
  if (data === undefined) return error ? <Problem error={error} retry={refetch} /> : <Loading />;
  return (
    <>
      <Problem error={error} retry={refetch} />
      {empty && Array.isArray(data) && data.length === 0 ? empty : children(data)}
    </>
  );
}

export function LoadMore({ query }: { query: UseInfiniteQueryResult }): ReactNode {
  const words = useWords();
  if (!query.hasNextPage) return null;
  return (
    <Button variant="subtle" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
      {words.loadMore}
    </Button>
  );
}
