import { listDecisions, summarizeDecisions } from '@tenon/contracts';
import { Scale } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAccount } from '../../api/account.ts';
import { useApi } from '../../api/hooks.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Empty, Loaded } from '../../shell/states.tsx';
import { Data } from '../show/data.tsx';
import { Details } from '../show/details.tsx';
import { Listing } from '../show/listing.tsx';
import { Panels } from '../show/panels.tsx';
import { Table } from '../show/table.tsx';
import { useSay, useSayValue } from '../text/say.ts';
import { titles } from '../text/titles.ts';

export default function Decisions(): ReactNode {
  const say = useSay();
  const { me } = useAccount();
  return (
    <Page
      title={say(titles.decisions)}
      description={say([
        'What the judge and the rules decided during runs.',
        '评判模型和规则在运行中做出的判定。',
        '実行中に判定モデルとルールが下した判定です。',
        '실행 중 판정 모델과 규칙이 내린 결정입니다.',
      ])}
    >
      <Panels
        panels={[
          { label: ['All', '全部', 'すべて', '전체'], content: <Ledger /> },
          {
            label: [
              'What shadow would change',
              '影子模式会改变的',
              'シャドーなら変わる判定',
              '섀도 모드가 바꿀 결정',
            ],
            content: <Ledger query={{ mode: 'shadow', differs: 'true' }} />,
          },
          ...(me?.role === 'admin'
            ? [
                {
                  label: ['Last 7 days', '最近 7 天', '過去 7 日間', '최근 7일'] as const,
                  content: <Summary />,
                },
              ]
            : []),
        ]}
      />
    </Page>
  );
}

function Ledger({ query }: { query?: { mode: 'shadow'; differs: 'true' } }): ReactNode {
  const sayValue = useSayValue();
  return (
    <Listing
      route={listDecisions}
      input={{ query }}
      filters={['point', 'agent']}
      columns={[
        'at',
        'point',
        'mode',
        { label: 'source', show: ({ reason }) => sayValue(reason ? `rules_${reason}` : 'judge') },
        { path: 'outcome', label: ['Done', '实际结果', '実際の結果', '실제 결과'] },
        { path: 'judged', label: ['Judged', '判定结果', '判定結果', '판정 결과'] },
        'latency_ms',
        'cost_usd',
        'run_id',
      ]}
      actions={(decision) => (
        <Details title={decision.point}>
          <Data label="details" value={decision} />
        </Details>
      )}
    />
  );
}

function Summary(): ReactNode {
  const say = useSay();
  return (
    <Loaded query={useApi(summarizeDecisions)}>
      {({ data }) =>
        data.length === 0 ? (
          <Empty icon={Scale} title={say('nothingYet')} />
        ) : (
          <Table
            rows={data}
            columns={[
              'point',
              'mode',
              { path: 'decisions', label: titles.decisions },
              { path: 'differs', label: ['Unlike the rules', '与规则不同', 'ルールと相違', '규칙과 다름'] },
              { path: 'unanswered', label: ['Unanswered', '未得到答案', '回答なし', '응답 없음'] },
              { path: 'mean_latency_ms', label: 'latency_ms' },
              'cost_usd',
            ]}
          />
        )
      }
    </Loaded>
  );
}
