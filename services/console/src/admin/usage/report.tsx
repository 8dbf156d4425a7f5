import { Alert, Group, Select, SimpleGrid, Stack } from '@mantine/core';
import {
  type Budget,
  getTenantUsage,
  getUsage,
  listBudgets,
  type Tenant,
  UsageGroup,
  type UsageReport as Report,
} from '@tenon/contracts';
import { type ReactNode, useState } from 'react';
import { useApi } from '../../api/hooks.ts';
import { useFormat } from '../../language/format.ts';
import { translations } from '../../language/translations.ts';
import { Loaded } from '../../shell/states.tsx';
import { Download } from '../form/download.tsx';
import { Facts, Table } from '../show/table.tsx';
import { useSay } from '../text/say.ts';
import { BudgetBar } from './budgets.tsx';
import { Chart } from './chart.tsx';
import { MonthPicker, today, useMonth } from './months.tsx';

const useText = translations({
  daily: ['Cost by day', '每日费用', '日別のコスト', '일별 비용'],
  running: ['Cost of the month so far', '本月累计费用', '月間の累計コスト', '월 누적 비용'],
  tokens: ['Tokens by day', '每日 token 数', '日別のトークン数', '일별 토큰 수'],
  budget: ['Budget', '预算', '予算', '예산'],
  unpriced: (count: number) => [
    `Requests whose model has no price, and whose cost is left out: ${count}`,
    `有 ${count} 个请求的模型未定价，其费用未计入。`,
    `${count} 件のリクエストはモデルの価格が未設定のため、コストに含まれません。`,
    `요청 ${count}건은 모델 가격이 없어 비용에 포함되지 않았습니다.`,
  ],
});

export const usageColumns = [
  'requests',
  'input_tokens',
  'cache_read_tokens',
  'output_tokens',
  'cost_usd',
] as const;

/** One month of the caller's tenant, of one of its users or, for a platform admin, of the given tenant. */
export function UsageReport({ user, tenant }: { user?: string; tenant?: Tenant }): ReactNode {
  const t = useText();
  const say = useSay();
  const month = useMonth();
  const [group, setGroup] = useState<UsageGroup>('model');
  const route = (tenant ? getTenantUsage : getUsage) as typeof getTenantUsage;
  const inputFor = (group_by: UsageGroup, format?: 'csv'): object => ({
    params: { code: tenant?.code },
    query: { ...month, user, group_by, format },
  });
  const days = useApi(route, inputFor('day'));
  const groups = useApi(route, inputFor(group));
  const state = useApi(listBudgets, { query: { user } }, { enabled: !tenant }).data?.data.find(
    ({ of }) => of === (user ? 'user' : 'tenant'),
  );
  const budget = tenant ? tenant.limits.budget : state && { usd: state.limit_usd, period: state.period };
  return (
    <Stack>
      {state && <BudgetBar budget={state} />}
      <MonthPicker />
      <Loaded query={days}>
        {(report) => (
          <>
            <Facts row={report.total} columns={usageColumns} />
            {report.total.unpriced_requests > 0 && (
              <Alert color="gray">{t.unpriced(report.total.unpriced_requests)}</Alert>
            )}
            <Charts report={report} budget={budget} />
          </>
        )}
      </Loaded>
      <Group justify="space-between" align="end">
        <Select
          label={say('groupBy')}
          w={180}
          value={group}
          onChange={(next) => setGroup(next ?? group)}
          data={UsageGroup.options.map((value) => ({ value, label: say(value) }))}
        />
        <Download
          route={route}
          input={inputFor(group, 'csv')}
          label="csv"
          fileName={`usage-${month.from.slice(0, 7)}.csv`}
        />
      </Group>
      <Loaded query={groups}>
        {({ data }) => data.length > 0 && <Table rows={data} columns={[group, ...usageColumns]} />}
      </Loaded>
    </Stack>
  );
}

const dayMs = 86_400_000;

function Charts({ report, budget }: { report: Report; budget?: Budget }): ReactNode {
  const t = useText();
  const format = useFormat();
  const { from, to } = useMonth();
  const days = Array.from({ length: (Date.parse(to) - Date.parse(from)) / dayMs }, (_, index) =>
    new Date(Date.parse(from) + index * dayMs).toISOString().slice(0, 10),
  );
  const series = (
    amount: (row: Report['total']) => number,
    isRunning = false,
  ): { day: string; value?: number }[] =>
    days.map((day) => {
      const rows = report.data.filter((row) => row.day === day || (isRunning && (row.day ?? '') < day));
      return { day, value: day > today() ? undefined : rows.reduce((sum, row) => sum + amount(row), 0) };
    });
  const limitFor = (period: Budget['period']): { value: number; label: string } | undefined =>
    budget?.period === period ? { value: budget.usd, label: t.budget } : undefined;
  return (
    <SimpleGrid type="container" cols={{ base: 1, '40rem': 2, '64rem': 3 }}>
      <Chart
        title={t.running}
        days={series((row) => row.cost_usd, true)}
        format={format.usd}
        limit={limitFor('month')}
      />
      <Chart
        title={t.daily}
        days={series((row) => row.cost_usd)}
        format={format.usd}
        limit={limitFor('day')}
      />
      <Chart
        title={t.tokens}
        format={format.compact}
        days={series(
          (row) => row.input_tokens + row.cache_read_tokens + row.cache_write_tokens + row.output_tokens,
        )}
      />
    </SimpleGrid>
  );
}
