import type { ReactNode } from 'react';
import { Page } from '../../shell/page-frame.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';
import { UsageReport } from './report.tsx';

export default function Usage(): ReactNode {
  const say = useSay();
  return (
    <Page
      title={say(titles.usage)}
      description={say([
        'Model calls at the prices of their time. Days are in UTC.',
        '按调用时的价格计算的模型用量，日期以 UTC 为准。',
        '呼び出し時点の価格で計算したモデルの利用状況です。日付は UTC です。',
        '호출 당시 가격으로 계산한 모델 사용량입니다. 날짜는 UTC 기준입니다.',
      ])}
    >
      <UsageReport />
    </Page>
  );
}
