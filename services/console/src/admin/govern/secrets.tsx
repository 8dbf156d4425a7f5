import { Code } from '@mantine/core';
import { deleteSecret, listSecrets, putSecret } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { Page } from '../../shell/page-frame.tsx';
import { Action } from '../form/action.tsx';
import type { Field } from '../form/field.ts';
import { Listing } from '../show/listing.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

const fields: Field[] = [{ path: 'value', as: 'code' }];

export default function Secrets(): ReactNode {
  const say = useSay();
  return (
    <Page
      title={say(titles.secrets)}
      description={say([
        'Stored encrypted and never shown again. Configuration refers to them by name.',
        '加密存储且不再显示，配置中按名称引用。',
        '暗号化して保存され、再表示されません。設定からは名前で参照します。',
        '암호화되어 저장되며 다시 표시되지 않습니다. 구성에서는 이름으로 참조합니다.',
      ])}
      actions={
        <Action
          route={putSecret}
          variant="filled"
          label={['Store a secret', '保存机密', 'シークレットを保存', '시크릿 저장']}
          params={['name']}
          fields={fields}
        />
      }
    >
      <Listing
        route={listSecrets}
        columns={[
          'name',
          {
            label: ['Reference', '引用方式', '参照', '참조'],
            show: ({ name }) => <Code>{`\${secret:${name}}`}</Code>,
          },
          'updated_at',
        ]}
        actions={({ name }) => (
          <>
            <Action
              route={putSecret}
              input={{ params: { name } }}
              size="xs"
              label={['Replace', '替换', '置き換え', '교체']}
              subject={name}
              fields={fields}
            />
            <Action
              route={deleteSecret}
              input={{ params: { name } }}
              size="xs"
              label="delete"
              subject={name}
              warning="cannotUndo"
            />
          </>
        )}
      />
    </Page>
  );
}
