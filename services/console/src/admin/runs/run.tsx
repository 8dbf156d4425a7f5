import { Alert, Button, Text } from '@mantine/core';
import { cancelRun, getRun, getTimeline, hasEnded, type RunActivity } from '@tenon/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { useAccount } from '../../api/account.ts';
import { useApi } from '../../api/hooks.ts';
import { translations } from '../../language/translations.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Loaded, Problem } from '../../shell/states.tsx';
import { Action } from '../form/action.tsx';
import { Back } from '../show/back.tsx';
import { duration } from '../show/column.tsx';
import { Data } from '../show/data.tsx';
import { Facts } from '../show/table.tsx';
import { useSay } from '../text/say.ts';
import { Timeline } from './timeline.tsx';

const useText = translations({
  chat: ['Open the chat', '打开对话', 'チャットを開く', '대화 열기'],
  reveal: (user: string) => [
    `Show the content as ${user}`,
    `以 ${user} 的身份查看内容`,
    `${user} として内容を表示`,
    `${user}(으)로 내용 보기`,
  ],
  truncated: [
    'Only the first calls are shown.',
    '仅显示最前面的调用。',
    '最初の呼び出しのみ表示しています。',
    '앞부분의 호출만 표시됩니다.',
  ],
});

export function RunPage({ id }: { id: string }): ReactNode {
  const t = useText();
  const say = useSay();
  const { me } = useAccount();
  const [isRevealed, setRevealed] = useState(false);
  const params = { id };
  const query = useApi(getTimeline, { params });
  const run = query.data;
  const isOpen = run !== undefined && !hasEnded(run);
  useApi(getTimeline, { params }, { enabled: isOpen, refetchInterval: 2000 });

  // What was said is its owner's. An admin key reads it by acting as them, which is audited.
  const isOwn =
    run && me && me.role !== 'auditor' && (run.group ? me.groups.includes(run.group) : run.user === me.user);
  const user = !isOwn && me?.role === 'admin' && me.user === null ? (run?.user ?? undefined) : undefined;
  const reader = isOwn || isRevealed ? { user } : undefined;
  const actions = (
    <>
      <Back to="/runs" />
      {isOwn && (
        <Button component={Link} to={`/chat/${run.session_id}`} variant="default">
          {t.chat}
        </Button>
      )}
      {user && !isRevealed && (
        <Button variant="default" title={say('audited')} onClick={() => setRevealed(true)}>
          {t.reveal(user)}
        </Button>
      )}
      {isOpen && (isOwn || user) && (
        <Action route={cancelRun} input={{ user, params }} label="stop" warning="cannotUndo" />
      )}
    </>
  );
  return (
    <Page title={[say('run_id'), run?.agent].filter(Boolean).join(' · ')} description={id} actions={actions}>
      <Loaded query={query}>
        {(shown) => (
          <>
            {isRevealed && (
              <Text size="sm" c="dimmed">
                {say('audited')}
              </Text>
            )}
            <Facts
              row={shown}
              columns={[
                'status',
                'user',
                'created_at',
                duration,
                'usage.input_tokens',
                'usage.cache_read_tokens',
                'usage.output_tokens',
                'usage.cost_usd',
              ]}
            />
            {reader ? (
              <Outcome key={shown.status} run={shown} {...reader} />
            ) : (
              <Problem error={shown.error_code} />
            )}
            <Timeline run={shown} rows={shown.timeline} reader={reader} />
            {shown.truncated && <Alert color="gray">{t.truncated}</Alert>}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Outcome({ run: { id }, user }: { run: RunActivity; user?: string }): ReactNode {
  return (
    <Loaded query={useApi(getRun, { user, params: { id } })}>
      {({ error, output }) =>
        error ? <Problem error={error.message} /> : <Data label="output" value={output} />
      }
    </Loaded>
  );
}
