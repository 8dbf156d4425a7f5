import { Group, Select, Stack } from '@mantine/core';
import { type AgentSpec, type Document, listAgentRevisions, rollBackAgent } from '@tenon/contracts';
import { type ReactNode, useState } from 'react';
import { usePages } from '../../api/hooks.ts';
import { useFormat } from '../../language/format.ts';
import { translations } from '../../language/translations.ts';
import { Loaded, LoadMore } from '../../shell/states.tsx';
import { ifMatch, type Opened } from '../documents/documents-page.tsx';
import { Action } from '../form/action.tsx';
import { Difference } from '../show/difference.tsx';

const useText = translations({
  from: ['Compare', '比较', '比較元', '비교 기준'],
  to: ['With', '对比', '比較先', '비교 대상'],
});

export function Revisions({ document, input }: Opened<Document<AgentSpec>>): ReactNode {
  const t = useText();
  const format = useFormat();
  const pages = usePages(listAgentRevisions, { params: input.params });
  const [chosen, choose] = useState<{ from?: string | null; to?: string | null }>({});
  return (
    <Loaded query={pages}>
      {(revisions) => {
        const data = revisions.map(({ revision, updated_at }) => ({
          value: `${revision}`,
          label: `#${revision} · ${format.time(updated_at)}`,
        }));
        const find = (value?: string | null): Document<AgentSpec> | undefined =>
          revisions.find(({ revision }) => `${revision}` === value);
        const from = find(chosen.from) ?? revisions[1] ?? document;
        const to = find(chosen.to) ?? revisions[0] ?? document;
        return (
          <Stack>
            <Group align="end" gap="xs">
              <Select
                label={t.from}
                w={270}
                data={data}
                value={`${from.revision}`}
                onChange={(value) => choose({ ...chosen, from: value })}
              />
              <Select
                label={t.to}
                w={270}
                data={data}
                value={`${to.revision}`}
                onChange={(value) => choose({ ...chosen, to: value })}
              />
              <LoadMore query={pages} />
              <Action
                route={rollBackAgent}
                ml="auto"
                disabled={from.revision === document.revision}
                input={{
                  params: input.params,
                  body: { revision: from.revision },
                  headers: ifMatch(document),
                }}
                label={[
                  `Roll back to #${from.revision}`,
                  `回滚到 #${from.revision}`,
                  `#${from.revision} に戻す`,
                  `#${from.revision}(으)로 롤백`,
                ]}
                onDone={() => choose({})}
              />
            </Group>
            <Difference from={specOf(from)} to={specOf(to)} />
          </Stack>
        );
      }}
    </Loaded>
  );
}

function specOf({
  name: _name,
  revision: _revision,
  updated_at: _at,
  ...spec
}: Document<AgentSpec>): AgentSpec {
  return spec;
}
