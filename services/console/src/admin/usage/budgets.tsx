import { Group, Paper, Progress, Text } from '@mantine/core';
import type { BudgetState } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useFormat } from '../../language/format.ts';
import { translations } from '../../language/translations.ts';

const useText = translations({
  day: ['Today’s budget', '今日预算', '本日の予算', '오늘 예산'],
  month: ['This month’s budget', '本月预算', '今月の予算', '이번 달 예산'],
  resets: (when: string) => [`Starts again ${when}`, `${when}重置`, `${when}にリセット`, `${when} 초기화`],
});

export function BudgetBar({
  budget: { period, limit_usd, spent_usd, resets_at },
}: {
  budget: BudgetState;
}): ReactNode {
  const t = useText();
  const format = useFormat();
  const share = limit_usd > 0 ? spent_usd / limit_usd : 1;
  return (
    <Paper withBorder p="md">
      <Group justify="space-between" gap="xs">
        <Text size="sm" fw={600}>
          {t[period]}
        </Text>
        <Text size="sm">{`${format.usd(spent_usd)} / ${format.usd(limit_usd)} (${format.percent(share)})`}</Text>
      </Group>
      <Progress
        my="xs"
        aria-label={t[period]}
        value={Math.min(100 * share, 100)}
        color={share >= 1 ? 'red' : share >= 0.8 ? 'orange' : undefined}
      />
      <Text size="xs" c="dimmed">
        {t.resets(format.ago(resets_at))}
      </Text>
    </Paper>
  );
}
