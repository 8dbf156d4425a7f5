import { Alert, Group, Select, Stack, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import {
  addMemories,
  addMemoryDocument,
  getMemoryStatus,
  listMemories,
  searchMemories,
  SearchMode,
} from '@tenon/contracts';
import { Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useApi } from '../../api/hooks.ts';
import { useWords } from '../../language/words.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Empty, Loaded } from '../../shell/states.tsx';
import { useWhose, WhosePicker } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import { Listing } from '../show/listing.tsx';
import { Panels } from '../show/panels.tsx';
import { Table } from '../show/table.tsx';
import { useSay, useSayValue } from '../text/say.ts';
import { titles } from '../text/titles.ts';
import { Graph } from './graph.tsx';
import { MemoryActions } from './memory-actions.tsx';

export default function Memory(): ReactNode {
  const say = useSay();
  const { user, query } = useWhose();
  const actions = (
    <>
      <Action
        route={addMemoryDocument}
        label="upload"
        file=".txt,.md,.html,.pdf,.docx,.xlsx,.pptx"
        input={(file) => ({ user, query: { ...query, name: file?.name } })}
      />
      <Action
        route={addMemories}
        variant="filled"
        label="add"
        input={{ user, body: { items: [{ content: '', ...query }] } }}
        fields={[{ path: 'items.0.content', as: 'lines' }]}
      />
    </>
  );
  return (
    <Page
      title={say(titles.memory)}
      actions={actions}
      description={say([
        'What agents recall: notes, documents, past conversation and facts.',
        '智能体可回忆的内容：笔记、文档、历史对话和事实。',
        'エージェントが思い出せるメモ、ドキュメント、過去の会話、ファクトです。',
        '에이전트가 기억하는 메모, 문서, 지난 대화, 사실입니다.',
      ])}
    >
      <WhosePicker />
      <Panels
        panels={[
          { label: titles.memory, content: <Browse /> },
          { label: ['Graph', '图谱', 'グラフ', '그래프'], content: <Graph /> },
          { label: ['Index', '索引', 'インデックス', '색인'], content: <IndexStatus /> },
        ]}
      />
    </Page>
  );
}

function Browse(): ReactNode {
  const say = useSay();
  const sayValue = useSayValue();
  const words = useWords();
  const whose = useWhose();
  const [text, setText] = useState('');
  const [mode, setMode] = useState<SearchMode>('hybrid');
  const [query] = useDebouncedValue(text.trim(), 300);
  const found = useApi(
    searchMemories,
    { user: whose.user, body: { query, mode, limit: 50, ...whose.query } },
    { enabled: query !== '' },
  );
  const table = {
    columns: ['content', 'kind', 'at'] as const,
    actions: ({ id }: { id: string }) => <MemoryActions id={id} />,
  };
  return (
    <Stack>
      <Group gap="xs">
        <TextInput
          type="search"
          flex="1 1 12rem"
          aria-label={words.search}
          placeholder={words.search}
          leftSection={<Search size={16} />}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <Select
          aria-label={say('mode')}
          w={150}
          value={mode}
          onChange={(next) => setMode(next ?? mode)}
          data={SearchMode.options.map((value) => ({ value, label: sayValue(value) }))}
        />
      </Group>
      {query === '' ? (
        <Listing {...table} route={listMemories} input={whose} filters={['kind']} />
      ) : (
        <Loaded query={found}>
          {({ data, notices }) => (
            <>
              {notices.map((notice) => (
                <Alert key={notice} color="gray">
                  {notice}
                </Alert>
              ))}
              {data.length > 0 ? (
                <Table {...table} rows={data} />
              ) : (
                <Empty icon={Search} title={say('noMatch')} />
              )}
            </>
          )}
        </Loaded>
      )}
    </Stack>
  );
}

function IndexStatus(): ReactNode {
  const status = useApi(getMemoryStatus, { user: useWhose().user });
  return (
    <Loaded query={status}>
      {({ data }) => (
        <Table
          rows={data}
          columns={[
            'scope',
            'group',
            { path: 'chunks', label: ['Passages', '片段数', 'チャンク数', '청크 수'] },
            {
              path: 'unembedded',
              label: ['Waiting for vectors', '等待向量化', 'ベクトル化待ち', '벡터화 대기'],
            },
            { path: 'embedding_model', label: 'model' },
            { path: 'embedding_error', label: 'error' },
          ]}
        />
      )}
    </Loaded>
  );
}
