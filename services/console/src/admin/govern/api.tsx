import { Button, Select, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { getOpenApi, type Role, type RouteSpec } from '@tenon/contracts';
import { type ReactNode, useState } from 'react';
import { useAccount } from '../../api/account.ts';
import { clientFor } from '../../api/credentials.ts';
import { useApi } from '../../api/hooks.ts';
import { translations } from '../../language/translations.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Loaded } from '../../shell/states.tsx';
import { useWhose, WhosePicker } from '../documents/scope.tsx';
import { Form } from '../form/form.tsx';
import type { Json } from '../form/paths.ts';
import type { Shape } from '../form/shape.ts';
import { Data } from '../show/data.tsx';

const useText = translations({
  about: [
    'Call any route that your role may, with no other tool.',
    '无需其他工具，即可调用你的角色有权访问的任意接口。',
    '権限のあるすべてのルートを、他のツールなしで呼び出せます。',
    '다른 도구 없이 권한이 있는 모든 경로를 호출합니다.',
  ],
  route: ['Route', '接口', 'ルート', '경로'],
  send: ['Send', '发送', '送信', '보내기'],
});

interface Operation {
  summary: string;
  'x-roles'?: Role[];
  parameters: { name: string; in: string; required?: boolean; schema: Shape }[];
  requestBody?: { content: Record<string, { schema?: Shape }> };
}

export default function Api(): ReactNode {
  const t = useText();
  const { roles } = useAccount();
  const [chosen, choose] = useState<string | null>(null);
  return (
    <Page title="API" description={t.about}>
      <WhosePicker scopes={false} />
      <Loaded query={useApi(getOpenApi, {}, { staleTime: Infinity })}>
        {({ paths }) => {
          const operations = new Map<string, Operation>(
            Object.entries(paths as Record<string, Record<string, Operation>>).flatMap(([path, methods]) =>
              Object.entries(methods)
                .filter(([, operation]) => operation['x-roles']?.some((role) => roles.includes(role)))
                .map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation] as const),
            ),
          );
          const operation = operations.get(chosen ?? '');
          return (
            <>
              <Select
                label={t.route}
                searchable
                data={[...operations.keys()]}
                value={chosen}
                onChange={choose}
              />
              {chosen && operation && <Call key={chosen} name={chosen} operation={operation} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Call({ name, operation }: { name: string; operation: Operation }): ReactNode {
  const t = useText();
  const { user } = useWhose();
  const [method, path] = name.split(' ');
  const { summary, 'x-roles': roles } = operation;
  const route = { service: 'gateway', name, summary, method, path, roles } as RouteSpec;
  const body = operation.requestBody?.content['application/json']?.schema;
  const [request, setRequest] = useState<Json>(() => {
    const blank = (where: string): Json =>
      Object.fromEntries(
        operation.parameters.filter((each) => each.in === where).map((each) => [each.name, null]),
      );
    const parts = Object.entries({ params: blank('path'), query: blank('query') }).filter(
      ([, part]) => Object.keys(part).length > 0,
    );
    return {
      ...Object.fromEntries(parts),
      ...(body && { body: Object.fromEntries((body.required ?? []).map((field) => [field, null])) }),
    };
  });
  const call = useMutation({
    async mutationFn(): Promise<unknown> {
      const response = await clientFor(route).send(route, { user, ...request });
      return response.headers.get('content-type')?.includes('json')
        ? response.json()
        : (await response.text()) || `${response.status}`;
    },
  });
  return (
    <Stack>
      <Text size="sm" lang="en">
        {summary}
      </Text>
      <Form
        shape={{}}
        fields={[]}
        value={request}
        onChange={setRequest}
        onSubmit={() => call.mutate()}
        error={call.error}
        buttons={
          <Button type="submit" loading={call.isPending}>
            {t.send}
          </Button>
        }
      />
      <Data label="output" value={call.data} />
    </Stack>
  );
}
