import { Box, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';
import classes from './shell.module.css';

interface PageProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, description, actions, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · Tenon`);
  return (
    <Stack className={classes.page} gap="lg">
      <Group justify="space-between" align="flex-start">
        <Box flex="1 1 16rem" miw={0}>
          <Title order={1}>{title}</Title>
          {description && (
            <Text component="div" c="dimmed" size="sm" mt={4}>
              {description}
            </Text>
          )}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}
