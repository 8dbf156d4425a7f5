import { Alert, PasswordInput, Text } from '@mantine/core';
import { exportTenant, importTenant } from '@tenon/contracts';
import { type ReactNode, useState } from 'react';
import { translations } from '../../language/translations.ts';
import { Action } from '../form/action.tsx';
import { Download } from '../form/download.tsx';
import { Details } from '../show/details.tsx';
import { Facts } from '../show/table.tsx';

const useText = translations({
  passphrase: ['Passphrase (optional)', '口令（可选）', 'パスフレーズ（任意）', '암호 문구(선택)'],
  holdsKey: [
    'The archive holds all of the tenant’s data and the key to its secrets. A passphrase seals that key.',
    '归档包含该租户的全部数据及其机密的密钥。设置口令可加密该密钥。',
    'アーカイブにはテナントの全データとシークレットの鍵が含まれます。パスフレーズでその鍵を保護できます。',
    '아카이브에는 테넌트의 모든 데이터와 시크릿 키가 들어 있습니다. 암호 문구로 그 키를 보호할 수 있습니다.',
  ],
});

function usePassphrase(): [input: ReactNode, headers: Record<string, string>] {
  const [text, setText] = useState('');
  const input = (
    <PasswordInput
      label={useText().passphrase}
      autoComplete="new-password"
      value={text}
      onChange={({ target }) => setText(target.value)}
    />
  );
  // A header holds bytes, so the text goes as UTF-8.
  return [
    input,
    text ? { 'x-tenon-passphrase': String.fromCharCode(...new TextEncoder().encode(text)) } : {},
  ];
}

export function Export({ code }: { code: string }): ReactNode {
  const [passphrase, headers] = usePassphrase();
  return (
    <Details label="export" title={code} size="sm">
      <Text size="sm">{useText().holdsKey}</Text>
      {passphrase}
      <Download
        route={exportTenant}
        input={{ params: { code }, headers }}
        variant="filled"
        label="download"
        fileName={`${code}.jsonl.gz`}
      />
    </Details>
  );
}

export function Import(): ReactNode {
  const [passphrase, headers] = usePassphrase();
  return (
    <Action
      route={importTenant}
      input={{ headers }}
      params={['code']}
      file=".gz"
      label={['Import', '导入', 'インポート', '가져오기']}
      result={(report) => (
        <>
          <Facts
            row={report}
            columns={[
              'tenant.code',
              { path: 'rows', label: ['Rows', '行数', '行数', '행 수'] },
              { path: 'workspaces', label: 'workspace' },
            ]}
          />
          {report.warnings.map((warning) => (
            <Alert key={warning} color="orange">
              {warning}
            </Alert>
          ))}
        </>
      )}
    >
      {passphrase}
    </Action>
  );
}
