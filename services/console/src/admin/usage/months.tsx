import { Select } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLanguage } from '../../language/translations.ts';
import { useParameter } from '../show/listing.tsx';
import { useSay } from '../text/say.ts';

/** The first day of the month that is so many months after another's. Budgets count in UTC. */
function monthAfter(day: string, months: number): string {
  const date = new Date(day);
  return new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + months)).toISOString().slice(0, 10);
}

export const today = (): string => new Date().toISOString().slice(0, 10);
const recentMonths = (): string[] => Array.from({ length: 24 }, (_, ago) => monthAfter(today(), -ago));

/** The month that the address names, or else this one. */
export function useMonth(): { from: string; to: string } {
  const [named] = useParameter('month');
  const from = recentMonths().find((month) => month === named) ?? monthAfter(today(), 0);
  return { from, to: monthAfter(from, 1) };
}

export function MonthPicker(): ReactNode {
  const [, setMonth] = useParameter('month');
  const format = new Intl.DateTimeFormat(useLanguage(), { year: 'numeric', month: 'long', timeZone: 'UTC' });
  return (
    <Select
      aria-label={useSay()('month')}
      w={180}
      allowDeselect={false}
      value={useMonth().from}
      onChange={setMonth}
      data={recentMonths().map((value) => ({ value, label: format.format(new Date(value)) }))}
    />
  );
}
