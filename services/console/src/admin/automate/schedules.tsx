import { Alert, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import {
  deleteSchedule,
  getSchedule,
  listOccurrences,
  listSchedules,
  pauseSchedule,
  previewSchedule,
  putSchedule,
  resumeSchedule,
  runSchedule,
  type Schedule,
  ScheduleSpec,
} from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useApi } from '../../api/hooks.ts';
import { useFormat } from '../../language/format.ts';
import { documentsPage, type Opened } from '../documents/documents-page.tsx';
import { Action } from '../form/action.tsx';
import { launchFields } from '../form/common-fields.ts';
import type { Json } from '../form/paths.ts';
import { useAgents, useTimeZones, useWorkflows } from '../form/suggestions.ts';
import { launchColumns } from '../show/column.tsx';
import { Listing } from '../show/listing.tsx';
import { Status } from '../show/status.tsx';
import { Value } from '../show/value.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

/** Follows the form, so that a timing can be checked before it is saved. */
function Preview({ value: { cron, every, at, timezone } }: { value: Json }): ReactNode {
  const say = useSay();
  const format = useFormat();
  const [timing] = useDebouncedValue(JSON.stringify({ cron, every, at, timezone }), 500);
  const body = JSON.parse(timing) as Json;
  const { data, error } = useApi(
    previewSchedule,
    { body },
    { enabled: Boolean(body.cron ?? body.every ?? body.at) },
  );
  if (!data && !error) return null;
  return (
    <Text size="sm" c="dimmed" role="status">
      {data ? `${say('next_runs')}: ${data.times.map(format.time).join(' · ') || '—'}` : error?.message}
    </Text>
  );
}

function Actions({ document: { enabled }, input }: Opened<Schedule>): ReactNode {
  return (
    <>
      <Action route={runSchedule} input={input} label="runNow" />
      {enabled ? (
        <Action route={pauseSchedule} input={input} label={['Pause', '暂停', '一時停止', '일시 중지']} />
      ) : (
        <Action route={resumeSchedule} input={input} label={['Resume', '恢复', '再開', '재개']} />
      )}
    </>
  );
}

export default documentsPage({
  api: {
    schema: ScheduleSpec,
    list: listSchedules,
    get: getSchedule,
    put: putSchedule,
    delete: deleteSchedule,
  },
  scoped: true,
  title: titles.schedules,
  about: [
    'Agents and workflows that run by the clock.',
    '按时间自动运行的智能体和工作流。',
    '決まった時刻に実行されるエージェントとワークフローです。',
    '정해진 시간에 실행되는 에이전트와 워크플로입니다.',
  ],
  columns: [
    {
      label: 'status',
      show: ({ enabled, overdue }) => (
        <Status value={enabled ? (overdue ? 'overdue' : 'active') : 'paused'} />
      ),
    },
    { label: 'at', show: ({ cron, every, at }) => cron ?? every ?? <Value name="at" value={at} /> },
    { label: 'target', show: ({ workflow, agent }) => workflow ?? agent ?? 'default' },
    {
      label: 'next_runs',
      show: ({ next_runs }) =>
        next_runs.slice(0, 2).map((at) => (
          <div key={at}>
            <Value name="at" value={at} />
          </div>
        )),
    },
  ],
  fields: [
    'description',
    { path: 'agent', suggest: useAgents, when: ({ workflow }) => !workflow },
    { path: 'workflow', suggest: useWorkflows, when: ({ agent }) => !agent },
    { path: 'input', as: 'lines', when: ({ workflow }) => !workflow },
    {
      group: 'workflow',
      when: ({ workflow, input }) => workflow && typeof input !== 'string',
      fields: [{ path: 'input', as: 'yaml' }],
    },
    {
      group: 'at',
      fields: [
        { path: 'cron', placeholder: '0 9 * * 1-5', when: ({ every, at }) => !every && !at },
        { path: 'every', as: 'text', placeholder: '30m', when: ({ cron, at }) => !cron && !at },
        {
          path: 'at',
          label: ['Once, at', '仅一次', '1 回のみ', '한 번만'],
          when: ({ cron, every }) => !cron && !every,
        },
        { path: 'timezone', suggest: useTimeZones, when: ({ cron }) => cron },
        { Show: Preview },
      ],
    },
    'session',
    {
      path: 'overlap',
      label: ['While one still runs', '上一次尚未结束时', '前回が実行中のとき', '이전 실행이 진행 중일 때'],
    },
    {
      path: 'missed',
      label: ['After a missed time', '错过时间后', '実行時刻を逃したとき', '실행 시각을 놓쳤을 때'],
    },
    ...launchFields,
  ],
  Actions,
  Summary: ({ document }) => document.paused_reason && <Alert color="orange">{document.paused_reason}</Alert>,
  tabs: [
    {
      label: 'history',
      Panel: ({ input }) => (
        <Listing
          route={listOccurrences}
          input={input}
          live
          filters={['status']}
          columns={['planned_at', ...launchColumns]}
        />
      ),
    },
  ],
});
