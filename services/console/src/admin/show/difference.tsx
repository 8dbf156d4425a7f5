import { Paper } from '@mantine/core';
import { diffLines } from 'diff';
import type { ReactNode } from 'react';
import { toYaml } from '../form/yaml-input.tsx';
import classes from './show.module.css';

/** Two versions of a document as YAML, with the lines that differ marked. */
export function Difference({ from, to }: { from: unknown; to: unknown }): ReactNode {
  return (
    <Paper withBorder component="pre" py="xs" className={classes.difference} tabIndex={0}>
      {diffLines(toYaml(from), toYaml(to)).map(({ added, removed, value }, index) => {
        const [Tag, sign] = added
          ? (['ins', '+'] as const)
          : removed
            ? (['del', '-'] as const)
            : (['span', ' '] as const);
        return <Tag key={index}>{value.replaceAll(/^(?=[^])/gm, `${sign} `)}</Tag>;
      })}
    </Paper>
  );
}
