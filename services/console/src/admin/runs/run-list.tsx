import { listActivity } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { duration } from '../show/column.tsx';
import { Listing } from '../show/listing.tsx';

export function RunList({ user }: { user?: string }): ReactNode {
  return (
    <Listing
      route={listActivity}
      input={{ query: { user, limit: 50 } }}
      live
      filters={user ? ['status', 'agent'] : ['status', 'agent', 'user']}
      link={({ id }) => `/runs/${id}`}
      columns={[
        'created_at',
        'status',
        'agent',
        'user',
        duration,
        'usage.input_tokens',
        'usage.output_tokens',
        'usage.cost_usd',
      ]}
    />
  );
}
