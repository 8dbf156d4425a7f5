import { Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import classes from './chart.module.css';

interface Props {
  title: string;
  /** A day that is still to come has no value. */
  days: { day: string; value?: number }[];
  format: (value: number) => string;
  limit?: { value: number; label: string };
}

export function Chart({ title, days, format, limit }: Props): ReactNode {
  const top = roundUp(Math.max(limit?.value ?? 0, ...days.map(({ value }) => value ?? 0)));
  const share = (value: number): string => `${(100 * value) / top}%`;
  return (
    <Paper withBorder p="md" component="figure" m={0} aria-label={title}>
      <Text component="figcaption" size="sm" fw={600}>
        {title}
      </Text>
      <div className={classes.plot}>
        {[0, top / 2, top].map((value) => (
          <div key={value} className={classes.rule} style={{ bottom: share(value) }} aria-hidden>
            <span>{format(value)}</span>
          </div>
        ))}
        {days.map(({ day, value }, index) => (
          <div
            key={day}
            className={classes.day}
            {...(value !== undefined && { role: 'img', title: `${day}: ${format(value)}` })}
          >
            <div
              style={{ height: share(value ?? 0) }}
              data-over={(limit && value && value >= limit.value) || undefined}
            />
            {index % 7 === 0 && <span>{index + 1}</span>}
          </div>
        ))}
        {limit && (
          <div className={classes.limit} style={{ bottom: share(limit.value) }}>
            <span>{`${limit.label} ${format(limit.value)}`}</span>
          </div>
        )}
      </div>
    </Paper>
  );
}

/** To a number whose half is round too. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return Math.max(Math.ceil(value / unit / 2), 1) * 2 * unit;
}
