import { Group, Paper, Stack, Text } from '@mantine/core';
import { type Approval, decideApproval, listApprovals } from '@tenon/contracts';
import { ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { usePages } from '../../api/hooks.ts';
import { useFormat } from '../../language/format.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Empty, Loaded, LoadMore } from '../../shell/states.tsx';
import { useWhose, WhosePicker } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import { Data } from '../show/data.tsx';
import { Details } from '../show/details.tsx';
import { Listing } from '../show/listing.tsx';
import { Panels } from '../show/panels.tsx';
import { Status } from '../show/status.tsx';
import { Value } from '../show/value.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

export default function Approvals(): ReactNode {
  const say = useSay();
  const { user } = useWhose();
  const pending = usePages(
    listApprovals,
    { user, query: { status: 'pending' } },
    { refetchInterval: !user && 3000 },
  );
  const empty = (
    <Empty
      icon={ShieldCheck}
      title={say([
        'Nothing waits for you',
        '没有待你处理的审批',
        '承認待ちはありません',
        '대기 중인 승인이 없습니다',
      ])}
    />
  );
  const inbox = (
    <Stack>
      <Loaded query={pending} empty={empty}>
        {(approvals) =>
          approvals.map((approval) => <Question key={approval.id} approval={approval} user={user} />)
        }
      </Loaded>
      <LoadMore query={pending} />
    </Stack>
  );
  const history = (
    <Listing
      route={listApprovals}
      input={{ user }}
      filters={['status']}
      columns={['created_at', { path: 'name', label: 'tool' }, 'status', 'risk', 'user', 'run_id']}
      actions={({ name, input, resolution }) => (
        <Details title={name}>
          <Data label="input" value={input} />
          <Data label="details" value={resolution} />
        </Details>
      )}
    />
  );
  return (
    <Page
      title={say(titles.approvals)}
      description={say([
        'Tool calls that wait for a person.',
        '等待人工确认的工具调用。',
        '人の判断を待っているツール呼び出しです。',
        '사람의 결정을 기다리는 도구 호출입니다.',
      ])}
    >
      <WhosePicker scopes={false} />
      <Panels
        panels={[
          { label: ['Inbox', '待处理', '受信箱', '받은 요청'], content: inbox },
          { label: 'history', content: history },
        ]}
      />
    </Page>
  );
}

function Question({ approval, user }: { approval: Approval; user?: string }): ReactNode {
  const say = useSay();
  const format = useFormat();
  const { id, name, input, grant } = approval;
  const common = { route: decideApproval, subject: name };
  const to = { user, params: { id } };
  return (
    <Paper withBorder p="md" component="article" aria-label={name}>
      <Stack gap="sm">
        <Group gap="xs">
          <Text fw={600}>{name}</Text>
          <Text size="xs" c="dimmed">
            {say('risk')}
          </Text>
          <Status value={approval.risk} />
          <Text size="sm" c="dimmed" ml="auto">
            {[approval.user, approval.group, `${say('expires_at')} ${format.ago(approval.expires_at)}`]
              .filter(Boolean)
              .join(' · ')}{' '}
            · <Value name="run_id" value={approval.run_id} />
          </Text>
        </Group>
        <Text size="sm">{approval.reason}</Text>
        <Data label="input" value={input} />
        <Group gap="xs">
          <Action
            {...common}
            variant="filled"
            label={['Allow', '允许', '許可', '허용']}
            input={{ ...to, body: { decision: 'allow' } }}
          />
          {grant && (
            <Action
              {...common}
              input={{ ...to, body: { decision: 'allow_session' } }}
              maw="100%"
              label={[
                `Allow ${grant} in this session`,
                `在本会话中允许 ${grant}`,
                `このセッションで ${grant} を許可`,
                `이 세션에서 ${grant} 허용`,
              ]}
            />
          )}
          <Action
            {...common}
            label={['Edit and allow', '修改后允许', '編集して許可', '수정 후 허용']}
            input={{ ...to, body: { decision: 'allow', input } }}
            fields={[{ path: 'input', as: 'yaml' }]}
          />
          <Action
            {...common}
            label={['Deny', '拒绝', '拒否', '거부']}
            input={{ ...to, body: { decision: 'deny' } }}
            fields={[{ path: 'reason', as: 'lines' }]}
          />
        </Group>
      </Stack>
    </Paper>
  );
}
