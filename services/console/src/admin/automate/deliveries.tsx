import { getSigningSecret, listDeliveries, redeliver } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { Page } from '../../shell/page-frame.tsx';
import { useWhose, WhosePicker } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import { Copyable } from '../show/copyable.tsx';
import { Data } from '../show/data.tsx';
import { Details } from '../show/details.tsx';
import { Listing } from '../show/listing.tsx';
import { Table } from '../show/table.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

export default function Deliveries(): ReactNode {
  const say = useSay();
  const { user } = useWhose();
  return (
    <Page
      title={say(titles.deliveries)}
      description={say([
        'Results and events that were sent, or are still to be sent.',
        '已发送或待发送的结果和事件。',
        '送信済み、または送信待ちの結果とイベントです。',
        '전송했거나 전송할 결과와 이벤트입니다.',
      ])}
      actions={
        <Action
          route={getSigningSecret}
          input={{ user }}
          label={['Signing secret', '签名密钥', '署名シークレット', '서명 시크릿']}
          result={({ secret }) => <Copyable text={secret} />}
        />
      }
    >
      <WhosePicker scopes={false} />
      <DeliveryList user={user} />
    </Page>
  );
}

export function DeliveryList({ user, subscription }: { user?: string; subscription?: string }): ReactNode {
  return (
    <Listing
      route={listDeliveries}
      input={{ user, query: { subscription } }}
      live
      filters={['status']}
      columns={[
        'created_at',
        'event',
        'status',
        {
          label: 'destination',
          show: ({ destination }) => destination.name ?? destination.url ?? destination.type,
        },
        { path: 'attempts.length', label: 'attempts' },
      ]}
      actions={({ id, event, attempts, body }) => (
        <>
          <Details title={event}>
            <Table
              rows={attempts}
              columns={['at', { path: 'status_code', label: 'status' }, 'duration_ms', 'error']}
            />
            <Data label="content" value={body} />
          </Details>
          <Action
            route={redeliver}
            input={{ user, params: { id } }}
            size="xs"
            label={['Send again', '重新发送', '再送信', '다시 전송']}
          />
        </>
      )}
    />
  );
}
