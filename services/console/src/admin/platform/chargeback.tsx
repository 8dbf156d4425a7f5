import { Group, TagsInput } from '@mantine/core';
import { getChargeback } from '@tenon/contracts';
import { Receipt } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApi } from '../../api/hooks.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Empty, Loaded } from '../../shell/states.tsx';
import { Download } from '../form/download.tsx';
import type { Json } from '../form/paths.ts';
import type { Column } from '../show/column.tsx';
import { Facts, Table } from '../show/table.tsx';
import { Value } from '../show/value.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';
import { MonthPicker, useMonth } from '../usage/months.tsx';
import { usageColumns } from '../usage/report.tsx';

const sums: Column<Json>[] = [
  ...usageColumns,
  {
    path: 'operator_cost_usd',
    label: ['On shared providers', '其中共享提供商', 'うち共有プロバイダー', '공유 제공자 비용'],
  },
];

function columnOf(group: string): Column<Json> {
  const label = group === 'tenant' || group === 'provider' ? group : ([group, group, group, group] as const);
  return { label, show: (row) => <Value name="group" value={row[group]} /> };
}

export default function Chargeback(): ReactNode {
  const say = useSay();
  const month = useMonth();
  const [groups, setGroups] = useState(['tenant']);
  const shown = groups.length > 0 ? groups : ['tenant'];
  const query = { ...month, group_by: shown.join(',') };
  return (
    <Page
      title={say(titles.chargeback)}
      description={say([
        'The usage of all tenants, erased ones too.',
        '所有租户的用量，包括已清除的租户。',
        '消去済みを含む、全テナントの使用量です。',
        '삭제된 테넌트를 포함한 모든 테넌트의 사용량입니다.',
      ])}
      actions={
        <Download
          route={getChargeback}
          input={{ query: { ...query, format: 'csv' } }}
          label="csv"
          fileName={`chargeback-${month.from.slice(0, 7)}.csv`}
        />
      }
    >
      <Group gap="xs" align="end">
        <MonthPicker />
        <TagsInput
          label={say('groupBy')}
          placeholder="label:team"
          data={['tenant', 'provider']}
          value={groups}
          onChange={setGroups}
        />
      </Group>
      <Loaded query={useApi(getChargeback, { query })}>
        {({ data, total }) => (
          <>
            <Facts row={total} columns={sums} />
            {data.length > 0 ? (
              <Table rows={data} columns={[...shown.map(columnOf), ...sums]} />
            ) : (
              <Empty icon={Receipt} title={say('nothingYet')} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
