import { createKey, listKeys, revokeKey } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { Page } from '../../shell/page-frame.tsx';
import { Action } from '../form/action.tsx';
import { Listing } from '../show/listing.tsx';
import { shortId } from '../show/value.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';
import { keyFields, ShownOnce } from './new-key.tsx';

export default function Keys(): ReactNode {
  const say = useSay();
  return (
    <Page
      title={say(titles.keys)}
      description={say([
        'What backends, scripts and people sign in with.',
        '后端、脚本和用户用于登录的凭据。',
        'バックエンド、スクリプト、利用者が認証に使うキーです。',
        '백엔드, 스크립트, 사용자가 인증에 쓰는 키입니다.',
      ])}
      actions={
        <Action
          route={createKey}
          variant="filled"
          label="createKey"
          input={{ body: { role: 'service' } }}
          fields={keyFields}
          result={({ key }) => <ShownOnce secret={key} />}
        />
      }
    >
      <Listing
        route={listKeys}
        columns={[
          'name',
          { label: 'id', show: ({ id }) => <span title={id}>{shortId(id)}</span> },
          'role',
          'user',
          'budget.usd',
          'expires_at',
          'created_at',
        ]}
        actions={({ id, name }) => (
          <Action
            route={revokeKey}
            input={{ params: { id } }}
            size="xs"
            label={['Revoke', '吊销', '失効', '폐기']}
            subject={name ?? id}
            warning={[
              'Whoever uses this key loses access at once.',
              '使用该密钥的一方将立即失去访问权限。',
              'このキーを使っている相手は直ちにアクセスできなくなります。',
              '이 키를 사용하는 쪽은 즉시 접근할 수 없게 됩니다.',
            ]}
          />
        )}
      />
    </Page>
  );
}
