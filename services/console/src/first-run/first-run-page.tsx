import {
  Alert,
  Box,
  Button,
  Chip,
  Divider,
  Group,
  Input,
  NativeSelect,
  Paper,
  PasswordInput,
  Stack,
  Text,
  TextInput,
} from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { hasCode, listModels } from '@tenon/contracts';
import { CircleCheck, ShieldAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { useAccount } from '../api/account.ts';
import { queries } from '../api/hooks.ts';
import { useFormat } from '../language/format.ts';
import { Page } from '../shell/page-frame.tsx';
import { Empty, Problem } from '../shell/states.tsx';
import { allowHost, connect, type Connection, hostOf } from './connect.ts';
import { type Preset, presets } from './presets.ts';
import { useText } from './text.ts';

function readForm(form: HTMLFormElement, preset: Preset): Connection {
  const data = new FormData(form);
  const field = (name: string): string => ((data.get(name) as string | null) ?? '').trim();
  const pricing = field('input')
    ? { input: Number(field('input')), output: Number(field('output')) }
    : undefined;
  return {
    name: preset.name,
    protocol: (field('protocol') || preset.protocol) as Preset['protocol'],
    base_url: field('base_url'),
    api_key: field('api_key') || undefined,
    model: field('model'),
    spec: { context: field('context') || undefined, pricing },
  };
}

export default function FirstRunPage(): ReactNode {
  const [t, format] = [useText(), useFormat()];
  const { me, roles } = useAccount();
  const [preset, setPreset] = useState(presets[0]);
  const test = useMutation({
    mutationFn: async ({ connection, allow }: { connection: Connection; allow?: boolean }) => {
      if (allow) await allowHost(me?.tenant ?? '', hostOf(connection.base_url));
      return connect(connection);
    },
    onSuccess: () => queries.removeQueries({ queryKey: [listModels.name] }),
  });
  const refused =
    hasCode(test.error, 'egress_refused') && roles.includes('platform') && test.variables?.connection;
  const price = { type: 'number', min: 0, step: 'any', flex: '1 1 7rem', leftSection: '$' };

  const form = (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        test.mutate({ connection: readForm(event.currentTarget, preset) });
      }}
    >
      <Stack>
        <div role="radiogroup" aria-label={t.provider}>
          <Input.Label labelElement="div">{t.provider}</Input.Label>
          <Group gap={6} mt={4}>
            {presets.map((other) => (
              <Chip
                key={other.name}
                type="radio"
                name="preset"
                radius="md"
                checked={other === preset}
                onChange={() => setPreset(other)}
              >
                {other.label || t.other}
              </Chip>
            ))}
          </Group>
        </div>
        <Group key={preset.name} align="flex-start">
          <TextInput
            name="base_url"
            type="url"
            label={t.address}
            required
            flex="1 1 16rem"
            placeholder="https://…/v1"
            defaultValue={preset.base_url}
          />
          {!preset.label && (
            <NativeSelect
              name="protocol"
              label={t.protocol}
              data={[
                { value: 'openai', label: 'OpenAI' },
                { value: 'anthropic', label: 'Anthropic' },
              ]}
            />
          )}
        </Group>
        <PasswordInput name="api_key" label={t.key} description={t.keyHint} autoComplete="off" />
        <TextInput
          name="model"
          label={t.model}
          description={t.modelHint}
          required
          placeholder={preset.example && t.example(preset.example)}
        />
        <Divider />
        <Box>
          <Text size="xs" c="dimmed" mb={6}>
            {t.optional}
          </Text>
          <Group gap="sm">
            <TextInput name="context" label={t.context} placeholder="200k" flex="1 1 7rem" />
            <TextInput name="input" label={t.inputPrice} {...price} />
            <TextInput name="output" label={t.outputPrice} {...price} />
          </Group>
        </Box>
        {refused ? (
          <Alert color="yellow" icon={<ShieldAlert size={18} />} title={t.isPrivate}>
            <Text size="sm">{t.mayAllow}</Text>
            <Button
              variant="default"
              size="xs"
              mt="sm"
              onClick={() => test.mutate({ connection: refused, allow: true })}
            >
              {t.allow(hostOf(refused.base_url))}
            </Button>
          </Alert>
        ) : (
          <Problem error={test.error} />
        )}
        <Button type="submit" loading={test.isPending}>
          {t.connect}
        </Button>
      </Stack>
    </form>
  );

  return (
    <Box maw={720} mx="auto">
      <Page title={t.title} description={t.description}>
        <Paper withBorder p="lg">
          {test.data ? (
            <Empty
              icon={CircleCheck}
              title={t.connected(test.data.model, format.duration(test.data.ms))}
              hint={test.data.answer && <q>{test.data.answer}</q>}
              action={
                <Button component={Link} to="/chat" mt="sm" autoFocus>
                  {t.start}
                </Button>
              }
            />
          ) : (
            form
          )}
        </Paper>
      </Page>
    </Box>
  );
}
