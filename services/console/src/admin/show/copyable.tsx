import { Code, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { apiUrl } from '../../api/credentials.ts';
import { Copy } from '../../markdown/copy.tsx';

export function Copyable({ text }: { text: string }): ReactNode {
  return (
    <Group gap="xs" wrap="nowrap">
      <Code p="xs" flex={1} style={{ overflowWrap: 'anywhere', userSelect: 'all' }}>
        {text}
      </Code>
      <Copy text={text} />
    </Group>
  );
}

/** The address at which a hook or a channel receives. */
export function Inlet({ path }: { path?: string }): ReactNode {
  return path && <Copyable text={apiUrl + path.slice(1)} />;
}
