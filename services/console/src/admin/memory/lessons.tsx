import { addLesson, deleteLesson, type Lesson, listLessons, updateLesson } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { Page } from '../../shell/page-frame.tsx';
import { useWhose, WhosePicker } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import type { Field } from '../form/field.ts';
import { Listing } from '../show/listing.tsx';
import { type Label, useSay, useSayValue } from '../text/say.ts';
import { titles } from '../text/titles.ts';

const lesson: Label = ['Lesson', '经验', '教訓', '교훈'];
const retire: Label = ['Retire', '停用', '使用停止', '사용 중지'];
const restore: Label = ['Restore', '恢复', '再開', '복원'];
const fields: Field[] = [{ path: 'text', label: lesson, as: 'lines' }];

export default function Lessons(): ReactNode {
  const say = useSay();
  const sayValue = useSayValue();
  const { user, query } = useWhose();
  // A user only reads the team's lessons.
  const mayChange = query.scope !== 'team';
  return (
    <Page
      title={say(titles.lessons)}
      description={say([
        'What agents learned from corrections and failures. Lessons are learned and recalled only with an active judge.',
        '智能体从纠正和失败中学到的经验。只有启用判定器后才会学习和召回。',
        'エージェントが指摘や失敗から学んだことです。ジャッジが有効なときだけ学習・参照されます。',
        '에이전트가 지적과 실패에서 배운 내용입니다. 판정기가 활성일 때만 학습하고 불러옵니다.',
      ])}
      actions={
        mayChange && (
          <Action
            route={addLesson}
            variant="filled"
            label="add"
            input={{ user, body: { text: '', ...query } }}
            fields={fields}
          />
        )
      }
    >
      <WhosePicker />
      <Listing
        route={listLessons}
        input={{ user, query }}
        filters={['status']}
        columns={[
          { path: 'text', label: lesson },
          'status',
          { label: 'source', show: ({ source }) => sayValue(source) },
          { path: 'recalled', label: ['Recalled', '召回次数', '参照回数', '불러온 횟수'] },
          { path: 'followed', label: ['Followed', '遵循次数', '遵守回数', '따른 횟수'] },
        ]}
        actions={mayChange ? (row) => <Changes {...row} /> : undefined}
      />
    </Page>
  );
}

function Changes({ id, text, status }: Lesson): ReactNode {
  const input = { user: useWhose().user, params: { id } };
  const isActive = status === 'active';
  return (
    <>
      <Action
        route={updateLesson}
        input={{ ...input, body: { text } }}
        size="xs"
        label="edit"
        fields={fields}
      />
      <Action
        route={updateLesson}
        input={{ ...input, body: { status: isActive ? 'retired' : 'active' } }}
        size="xs"
        label={isActive ? retire : restore}
      />
      <Action route={deleteLesson} input={input} size="xs" label="delete" warning="cannotUndo" />
    </>
  );
}
