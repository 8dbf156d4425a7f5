import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSayValue } from '../text/say.ts';

const colours = {
  teal: [
    'active',
    'allowed',
    'completed',
    'connected',
    'delivered',
    'low',
    'ok',
    'ready',
    'ready_for_review',
    'up',
  ],
  blue: ['connecting', 'queued', 'running'],
  orange: [
    'medium',
    'missed',
    'needs_authorization',
    'needs_primary',
    'overdue',
    'paused',
    'pending',
    'unknown',
    'waiting',
  ],
  red: ['denied', 'down', 'error', 'failed', 'high', 'lost', 'suspended'],
};

export function Status({ value }: { value: string }): ReactNode {
  const colour = Object.entries(colours).find(([, values]) => values.includes(value))?.[0] ?? 'gray';
  return (
    <Badge variant="dot" color={`${colour}.6`} tt="none" fw={500} miw="max-content">
      {useSayValue()(value)}
    </Badge>
  );
}
