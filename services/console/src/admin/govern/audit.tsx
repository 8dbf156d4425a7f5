import { Alert } from '@mantine/core';
import { type AuditVerdict, listAudit, verifyAudit } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { translations } from '../../language/translations.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Action } from '../form/action.tsx';
import { Data } from '../show/data.tsx';
import { Details } from '../show/details.tsx';
import { Listing } from '../show/listing.tsx';
import { shortId } from '../show/value.tsx';
import { useSay, useSayValue } from '../text/say.ts';
import { titles } from '../text/titles.ts';

const useText = translations({
  about: [
    'Who changed, allowed and ran what, in a chain that shows tampering.',
    '记录谁更改、批准和运行了什么，任何篡改都可被发现。',
    '誰が何を変更・許可・実行したかを、改ざんを検出できる形で記録します。',
    '누가 무엇을 변경, 허용, 실행했는지 변조를 탐지할 수 있게 기록합니다.',
  ],
  intact: ['The chain is intact', '审计链完好', 'チェーンに問題はありません', '체인에 이상이 없습니다'],
  broken: ['The chain is broken', '审计链已损坏', 'チェーンが壊れています', '체인이 손상되었습니다'],
  sealed: (sealed: number, unsealed: number) => [
    `Sealed up to entry ${sealed}. Not yet sealed: ${unsealed}.`,
    `已封存至第 ${sealed} 条，尚未封存 ${unsealed} 条。`,
    `${sealed} 件目まで封印済み。未封印は ${unsealed} 件です。`,
    `${sealed}번 항목까지 봉인됨. 미봉인 ${unsealed}건.`,
  ],
});

export default function Audit(): ReactNode {
  const t = useText();
  const sayValue = useSayValue();
  const verdict = ({ valid, problem, sealed_through, unsealed }: AuditVerdict): ReactNode => (
    <Alert color={valid ? 'teal' : 'red'} title={valid ? t.intact : t.broken}>
      {problem ?? t.sealed(sealed_through, unsealed)}
    </Alert>
  );
  return (
    <Page
      title={useSay()(titles.audit)}
      description={t.about}
      actions={<Action route={verifyAudit} label={['Verify', '校验', '検証', '검증']} result={verdict} />}
    >
      <Listing
        route={listAudit}
        filters={['action']}
        columns={[
          'at',
          'action',
          { label: 'target', show: ({ target }) => shortId(target) },
          {
            label: ['By', '操作者', '実行者', '수행자'],
            show: ({ actor }) =>
              [sayValue(actor.role), actor.person?.name ?? actor.user].filter(Boolean).join(' · '),
          },
        ]}
        actions={(entry) => (
          <Details title={entry.action}>
            <Data label="details" value={entry} />
          </Details>
        )}
      />
    </Page>
  );
}
