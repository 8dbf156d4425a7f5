import {
  Button,
  Center,
  Code,
  Divider,
  Group,
  Paper,
  PasswordInput,
  Stack,
  Text,
  TextInput,
  Title,
} from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, type SubmitEvent, useEffect, useEffectEvent } from 'react';
import { useMatch } from 'react-router';
import { lastRefusal, useCredentials } from '../api/credentials.ts';
import { Brand } from '../shell/brand.tsx';
import { Preferences } from '../shell/preferences.tsx';
import { Loading, Problem } from '../shell/states.tsx';
import { enter } from './enter.ts';
import { useText } from './text.ts';
import { leaveForIssuer, returnFromIssuer, withKey, withLink } from './ways.ts';

function submitted(event: SubmitEvent<HTMLFormElement>, name: string): string {
  event.preventDefault();
  return (new FormData(event.currentTarget).get(name) as string).trim();
}

/** `problem` is why the credential that this browser has does not work. */
export default function SignIn({ problem }: { problem?: Error | null }): ReactNode {
  const t = useText();
  const held = useCredentials();
  const code = useMatch('/sign-in/:code')?.params.code;
  const attempt = useMutation({ mutationFn: (way: () => Promise<void>) => way() });
  const arrival = useMutation({ mutationFn: () => (code ? withLink(code) : returnFromIssuer(t)) });
  const arrive = useEffectEvent(() => arrival.mutate());
  useDocumentTitle(`${t.title} · Tenon`);
  useEffect(() => {
    if (code || new URLSearchParams(location.search).has('state')) arrive();
  }, [code]);

  return (
    <Center component="main" mih="100dvh" p="md" bg="var(--surface)">
      <Stack w="100%" maw={400}>
        <Group justify="space-between">
          <Brand />
          <Preferences />
        </Group>
        <Paper withBorder shadow="xs" p="xl" radius="lg">
          <Stack>
            <Title order={1}>{t.title}</Title>
            <Problem error={attempt.isIdle ? (arrival.error ?? problem ?? lastRefusal) : attempt.error} />
            {arrival.isPending || arrival.isSuccess ? (
              <Loading />
            ) : (
              <>
                <form
                  onSubmit={(event) => {
                    const key = submitted(event, 'key');
                    attempt.mutate(() => withKey(key, t));
                  }}
                >
                  <PasswordInput
                    name="key"
                    label={t.key}
                    description={t.keyHint}
                    required
                    withAsterisk={false}
                    autoFocus
                  />
                  <Button type="submit" fullWidth mt="sm" disabled={attempt.isPending}>
                    {t.withKey}
                  </Button>
                </form>
                <Divider label={t.or} />
                <form
                  onSubmit={(event) => {
                    const tenant = submitted(event, 'tenant').toLowerCase() || undefined;
                    attempt.mutate(() => leaveForIssuer(tenant, t));
                  }}
                >
                  <TextInput
                    name="tenant"
                    label={t.tenant}
                    description={t.tenantHint}
                    defaultValue={new URLSearchParams(location.search).get('tenant') ?? ''}
                  />
                  <Button type="submit" variant="default" fullWidth mt="sm" disabled={attempt.isPending}>
                    {t.signOn}
                  </Button>
                </form>
                {(held.tenant ?? held.platform) && (
                  <Button variant="subtle" onClick={() => enter(held)}>
                    {t.back}
                  </Button>
                )}
              </>
            )}
          </Stack>
        </Paper>
        <Text size="xs" c="dimmed" ta="center">
          {t.linkHint} <Code style={{ whiteSpace: 'nowrap' }}>tenon console</Code>
        </Text>
      </Stack>
    </Center>
  );
}
