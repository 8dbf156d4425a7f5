import { Code, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { toYaml } from '../form/yaml-input.tsx';
import { type Label, useSay } from '../text/say.ts';
import classes from './show.module.css';

/** Text as it is, and anything else as YAML. */
export function Data({ label, value }: { label: Label; value: unknown }): ReactNode {
  const say = useSay();
  const text = typeof value === 'string' ? value : toYaml(value ?? undefined);
  return (
    text && (
      <div>
        <Text size="xs" c="dimmed" mb={4}>
          {say(label)}
        </Text>
        <Code block className={classes.text} tabIndex={0}>
          {text}
        </Code>
      </div>
    )
  );
}
