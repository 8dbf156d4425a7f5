import { Alert, Button, Skeleton, Stack } from '@mantine/core';
import {
  deleteMcpAuthorization,
  getMcpStatus,
  listMcpTools,
  type McpServerSpec,
  mcpServers,
  reconnectMcpServer,
  startMcpAuthorization,
} from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useApi } from '../../api/hooks.ts';
import { Loaded } from '../../shell/states.tsx';
import { documentsPage, type Opened } from '../documents/documents-page.tsx';
import { Action } from '../form/action.tsx';
import type { Json } from '../form/paths.ts';
import { Listing } from '../show/listing.tsx';
import { Status } from '../show/status.tsx';
import { Facts } from '../show/table.tsx';
import { type Label, useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

const signIn: Label = ['Sign in to the server', '登录该服务器', 'サーバーにサインイン', '서버에 로그인'];
const isRemote = ({ command, preset }: Json): boolean => !command && !preset;
const isLocal = ({ url }: Json): boolean => !url;
const live = { refetchInterval: 5000 };

function State({ name }: { name: string }): ReactNode {
  const { data, error } = useApi(getMcpStatus, { params: { name } }, live);
  return (data ?? error) ? <Status value={data?.state ?? 'unknown'} /> : <Skeleton h={20} w={80} />;
}

function Summary({ input }: Opened<McpServerSpec>): ReactNode {
  const say = useSay();
  return (
    <Loaded query={useApi(getMcpStatus, { params: input.params }, live)}>
      {({ last_error, quarantined, ...status }) => (
        <Stack>
          <Facts
            row={status}
            columns={[
              'state',
              'tools',
              { path: 'transport', label: 'protocol' },
              {
                path: 'protocol_version',
                label: ['Protocol version', '协议版本', 'プロトコルのバージョン', '프로토콜 버전'],
              },
            ]}
          />
          {last_error && (
            <Alert
              color="red"
              title={say(['Last error', '最近的错误', '直近のエラー', '최근 오류'])}
              style={{ whiteSpace: 'pre-wrap' }}
            >
              {[last_error.message, last_error.stderr].join('\n')}
            </Alert>
          )}
          {quarantined.map(({ name, reason }) => (
            <Alert key={name} color="orange" title={name}>
              {reason}
            </Alert>
          ))}
        </Stack>
      )}
    </Loaded>
  );
}

function Actions({ document, input: { params } }: Opened<McpServerSpec>): ReactNode {
  const say = useSay();
  return (
    <>
      <Action
        route={reconnectMcpServer}
        input={{ params }}
        label={['Reconnect', '重新连接', '再接続', '다시 연결']}
      />
      {document.oauth && (
        <>
          <Action
            route={startMcpAuthorization}
            input={{ params }}
            label={signIn}
            result={({ authorization_url }) => (
              <Button component="a" href={authorization_url} target="_blank" rel="noreferrer">
                {say(signIn)} · {URL.parse(authorization_url)?.host}
              </Button>
            )}
          />
          <Action
            route={deleteMcpAuthorization}
            input={{ params }}
            label={['Sign out of it', '退出该服务器', 'サインアウト', '서버에서 로그아웃']}
          />
        </>
      )}
    </>
  );
}

export default documentsPage({
  api: mcpServers,
  title: titles.mcpServers,
  about: [
    'Tools from other systems, at a URL or run as a command.',
    '来自其他系统的工具，通过 URL 连接或以命令启动。',
    '他のシステムのツールです。URL で接続するか、コマンドとして起動します。',
    '다른 시스템의 도구를 URL로 연결하거나 명령으로 실행합니다.',
  ],
  columns: [
    { label: 'status', show: ({ name }) => <State name={name} /> },
    { label: 'target', show: ({ url, command, preset }) => url ?? command ?? preset },
    'description',
    'updated_at',
  ],
  fields: [
    'description',
    { path: 'url', when: isRemote, placeholder: 'https://mcp.example.com/mcp' },
    { path: 'command', when: isLocal },
    { path: 'args', when: ({ command }) => command },
    { path: 'hosts', when: (server) => !isRemote(server) },
    { path: 'env', when: (server) => !isRemote(server) },
    { path: 'headers', when: ({ url }) => url },
    'timeout_ms',
    'enabled',
    { path: 'trusted', label: ['Trusted', '受信任', '信頼する', '신뢰함'] },
    {
      path: 'per_user',
      label: ['A connection for each user', '每个用户独立连接', 'ユーザーごとに接続', '사용자별 연결'],
    },
  ],
  Actions,
  Summary,
  tabs: [
    {
      label: 'tools',
      Panel: ({ document, input }) =>
        !document.enabled ? (
          <Status value="disabled" />
        ) : (
          <Listing
            route={listMcpTools}
            input={{ params: input.params }}
            columns={[
              { path: 'qualified_name', label: 'name' },
              'description',
              { path: 'read_only', label: ['Read only', '只读', '読み取り専用', '읽기 전용'] },
            ]}
          />
        ),
    },
  ],
});
