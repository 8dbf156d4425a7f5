import { getSettings, patchSettings, Settings } from '@tenon/contracts';
import mergePatch from 'json-merge-patch';
import type { ReactNode } from 'react';
import { clientFor } from '../../api/credentials.ts';
import { useApi } from '../../api/hooks.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Loaded } from '../../shell/states.tsx';
import { Editor } from '../documents/editor.tsx';
import { limitFields, permissionFields } from '../form/common-fields.ts';
import type { Field } from '../form/field.ts';
import type { Json } from '../form/paths.ts';
import { shapeOf } from '../form/shape.ts';
import { useEmbeddingModels, useModels, useTimeZones } from '../form/suggestions.ts';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

const shape = shapeOf(Settings);

const fields: Field[] = [
  {
    group: 'models',
    fields: [
      {
        path: 'models.default',
        suggest: useModels,
        label: ['Default model', '默认模型', '既定のモデル', '기본 모델'],
      },
      {
        path: 'models.fast',
        suggest: useModels,
        label: ['Fast model', '快速模型', '高速モデル', '빠른 모델'],
      },
      {
        path: 'models.embedding',
        suggest: useEmbeddingModels,
        label: ['Embedding model', '向量模型', '埋め込みモデル', '임베딩 모델'],
      },
      {
        path: 'models.judge',
        suggest: useModels,
        label: ['Judge model', '评判模型', '判定モデル', '판정 모델'],
      },
    ],
  },
  {
    group: titles.decisions,
    fields: [
      'judge.mode',
      { path: 'judge.service.url', label: ['Judging service', '评判服务', '判定サービス', '판정 서비스'] },
      { path: 'judge.service.api_key', as: 'password' },
    ],
  },
  { path: 'timezone', suggest: useTimeZones },
  { path: 'allowed_origins', placeholder: 'https://app.example.com' },
  { group: 'permissions', fields: permissionFields },
  {
    group: ['Limits of each user', '每个用户的限额', 'ユーザーごとの制限', '사용자별 한도'],
    fields: ['user_limits.concurrent_runs', ...limitFields('user_limits.')],
  },
  {
    group: titles.memory,
    fields: [
      {
        path: 'memory.users_read_team',
        label: [
          'Users read team memory',
          '用户可读取团队记忆',
          'ユーザーがチームのメモリを参照',
          '사용자가 팀 메모리 읽기',
        ],
      },
      {
        path: 'memory.conversation.enabled',
        label: ['Recall past conversation', '回忆历史对话', '過去の会話を参照', '지난 대화 기억'],
      },
      { path: 'memory.graph.enabled', label: ['Build the graph', '构建图谱', 'グラフを構築', '그래프 생성'] },
      { path: 'memory_archive', label: ['Sum up each day', '每日总结', '毎日要約する', '매일 요약'] },
    ],
  },
  {
    group: ['Web search', '网页搜索', 'ウェブ検索', '웹 검색'],
    fields: ['web.search.kind', 'web.search.url', { path: 'web.search.api_key', as: 'password' }],
  },
  {
    group: ['Days to keep', '保留天数', '保持日数', '보관 일수'],
    fields: [
      { path: 'sessions.retention_days', label: ['Sessions', '会话', 'セッション', '세션'] },
      { path: 'files.retention_days', label: 'files' },
      { path: 'audit.retention_days', label: titles.audit },
    ],
  },
];

/** Only what was changed is sent, so another admin's change to another setting stays. */
function save(value: Json, base: Json): Promise<unknown> {
  return clientFor(patchSettings).call(patchSettings, {
    body: (mergePatch.generate(base, value) ?? {}) as Json,
  });
}

export default function TenantSettings(): ReactNode {
  const say = useSay();
  return (
    <Page
      title={say(titles.settings)}
      description={say([
        'These hold for every agent and user.',
        '对所有智能体和用户生效。',
        'すべてのエージェントとユーザーに適用されます。',
        '모든 에이전트와 사용자에게 적용됩니다.',
      ])}
    >
      <Loaded query={useApi(getSettings)}>
        {(settings) => <Editor shape={shape} fields={fields} document={settings} save={save} />}
      </Loaded>
    </Page>
  );
}
