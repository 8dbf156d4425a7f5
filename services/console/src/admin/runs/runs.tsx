import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { Page } from '../../shell/page-frame.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';
import { RunList } from './run-list.tsx';
import { RunPage } from './run.tsx';

export default function Runs(): ReactNode {
  const say = useSay();
  const id = useParams()['*'];
  if (id) return <RunPage key={id} id={id} />;
  return (
    <Page
      title={say(titles.runs)}
      description={say([
        'What agents have done, how long it took and what it cost.',
        '智能体做了什么、耗时多久、花费多少。',
        'エージェントの作業内容と、所要時間・コストです。',
        '에이전트가 한 일과 걸린 시간, 비용입니다.',
      ])}
    >
      <RunList />
    </Page>
  );
}
