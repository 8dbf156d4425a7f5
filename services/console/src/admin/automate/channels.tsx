import {
  channelKinds,
  channels,
  type ChannelSpec,
  getChannelStatus,
  listChannelConversations,
} from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useApi } from '../../api/hooks.ts';
import { Loaded } from '../../shell/states.tsx';
import { documentsPage, type Opened } from '../documents/documents-page.tsx';
import { useAgents, useUsers } from '../form/suggestions.ts';
import { Inlet } from '../show/copyable.tsx';
import { Listing } from '../show/listing.tsx';
import { Facts } from '../show/table.tsx';
import { titles } from '../text/titles.ts';

function Summary({ document, input: { params } }: Opened<ChannelSpec>): ReactNode {
  return (
    <>
      <Loaded query={useApi(getChannelStatus, { params }, { refetchInterval: 5000 })}>
        {(status) => <Facts row={status} columns={['state', 'error', { path: 'error_at', label: 'at' }]} />}
      </Loaded>
      {document.slack?.signing_secret && <Inlet path={document.path} />}
    </>
  );
}

export default documentsPage({
  api: channels,
  title: titles.channels,
  about: [
    'Bots through which people talk to an agent in Slack or DingTalk.',
    '让用户在 Slack 或钉钉中与智能体对话的机器人。',
    'Slack や DingTalk でエージェントと会話するためのボットです。',
    'Slack이나 DingTalk에서 에이전트와 대화하는 봇입니다.',
  ],
  columns: [
    { label: 'kind', show: (channel) => channelKinds.find((kind) => channel[kind]) },
    'agent',
    'description',
    'enabled',
  ],
  fields: [
    'description',
    { path: 'agent', suggest: useAgents },
    {
      path: 'senders',
      label: ['Who may write', '可发消息的人', '送信できる人', '메시지를 보낼 수 있는 사람'],
    },
    {
      group: ['Slack', 'Slack', 'Slack', 'Slack'],
      when: ({ dingtalk }) => !dingtalk,
      fields: [
        {
          path: 'slack.bot_token',
          as: 'password',
          label: ['Bot token', '机器人令牌', 'ボットトークン', '봇 토큰'],
        },
        {
          path: 'slack.app_token',
          as: 'password',
          label: ['App token', '应用令牌', 'アプリトークン', '앱 토큰'],
        },
        { path: 'slack.signing_secret', as: 'password', label: 'secret' },
      ],
    },
    {
      group: ['DingTalk', '钉钉', 'DingTalk', 'DingTalk'],
      when: ({ slack }) => !slack,
      fields: [
        'dingtalk.client_id',
        { path: 'dingtalk.client_secret', as: 'password' },
        { path: 'dingtalk.replies', label: 'view' },
      ],
    },
    { path: 'approvers', suggest: useUsers, label: ['Approvers', '审批人', '承認者', '승인자'] },
    'groups',
    'enabled',
  ],
  Summary,
  tabs: [
    {
      label: ['Conversations', '对话', '会話', '대화'],
      Panel: ({ input: { params } }) => (
        <Listing
          route={listChannelConversations}
          input={{ params }}
          columns={['target', 'user', 'group', 'updated_at']}
        />
      ),
    },
  ],
});
