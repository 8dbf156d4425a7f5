import { Badge } from '@mantine/core';
import { listApprovals } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useApi } from '../../api/hooks.ts';

export function PendingApprovals(): ReactNode {
  const { data } = useApi(
    listApprovals,
    { query: { status: 'pending', limit: 9 } },
    { refetchInterval: 15_000 },
  );
  if (!data?.data.length) return null;
  return (
    <Badge size="sm" px={6}>
      {data.data.length}
      {data.next_cursor && '+'}
    </Badge>
  );
}
