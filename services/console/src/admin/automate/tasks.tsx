import { Anchor } from '@mantine/core';
import {
  cancelTask,
  downloadFile,
  getTask,
  listTasks,
  readTaskArtifact,
  type Task,
  truncate,
} from '@tenon/contracts';
import type { ReactNode } from 'react';
import { Link, useLocation, useParams } from 'react-router';
import { useApi } from '../../api/hooks.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Loaded, Problem } from '../../shell/states.tsx';
import { useWhose, WhosePicker } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import { Download } from '../form/download.tsx';
import { Back } from '../show/back.tsx';
import { duration } from '../show/column.tsx';
import { Data } from '../show/data.tsx';
import { Listing } from '../show/listing.tsx';
import { Facts, Table } from '../show/table.tsx';
import { shortId } from '../show/value.tsx';
import { useSay } from '../text/say.ts';
import { taskText } from './task-text.ts';

const project = { path: 'project', label: taskText.project } as const;

export default function Tasks(): ReactNode {
  const say = useSay();
  const { user } = useWhose();
  const { search } = useLocation();
  const id = useParams()['*'];
  if (id) return <OneTask id={id} />;
  return (
    <Page
      title={say(taskText.tasks)}
      description={say([
        'Changes that a worker made to a copy of a project. Submit one from an MCP client, or with tenon task.',
        '执行者对项目副本所做的修改。可通过 MCP 客户端或 tenon task 提交。',
        'ワーカーがプロジェクトのコピーに加えた変更です。MCP クライアントまたは tenon task から依頼します。',
        '작업자가 프로젝트 사본에 적용한 변경입니다. MCP 클라이언트나 tenon task로 제출하세요.',
      ])}
    >
      <WhosePicker scopes={false} />
      <Listing
        route={listTasks}
        input={{ user }}
        live
        link={({ task_id }) => `/tasks/${task_id}${search}`}
        columns={[
          { label: taskText.task, show: ({ task }) => truncate(task, 120) },
          'status',
          project,
          'created_at',
          duration,
        ]}
      />
    </Page>
  );
}

function OneTask({ id }: { id: string }): ReactNode {
  const say = useSay();
  const { search } = useLocation();
  const input = { user: useWhose().user, params: { id } };
  const query = useApi(getTask, input);
  const isOpen = query.data?.ended_at === null;
  useApi(getTask, input, { enabled: isOpen && !input.user, refetchInterval: 2000 });
  const file = query.data?.patch_file_id;
  const actions = (
    <>
      <Back to={`/tasks${search}`} />
      {isOpen && <Action route={cancelTask} input={input} label="stop" warning="cannotUndo" />}
      {file && (
        <Download
          route={downloadFile}
          input={{ ...input, params: { id: file } }}
          label={taskText.patch}
          fileName="changes.patch"
        />
      )}
    </>
  );
  return (
    <Page title={say(taskText.task)} description={id} actions={actions}>
      <Loaded query={query}>{(task) => <Outcome task={task} user={input.user} />}</Loaded>
    </Page>
  );
}

function Outcome({ task, user }: { task: Task; user?: string }): ReactNode {
  const conversation = ({ session_id: id }: Task): ReactNode =>
    id &&
    !user && (
      <Anchor component={Link} to={`/chat/${id}`} inherit underline="always">
        {shortId(id)}
      </Anchor>
    );
  return (
    <>
      <Facts
        row={task}
        columns={[
          'status',
          project,
          'created_at',
          duration,
          { path: 'repair_attempts', label: taskText.repairs },
          'usage.cost_usd',
          { label: 'session', show: conversation },
        ]}
      />
      <Problem error={task.error} />
      <Data label={taskText.task} value={task.task} />
      <Data label={taskText.acceptance} value={task.acceptance.join('\n')} />
      <Data label={taskText.summary} value={task.summary} />
      <Data label="warnings" value={task.warnings.join('\n')} />
      {task.checks.length > 0 && (
        <Table rows={task.checks} columns={['name', { path: 'passed', label: taskText.passed }]} />
      )}
      <Data label="files" value={[...task.changed_files, task.diff_stat].join('\n').trim()} />
      {task.patch_file_id && <PatchStart id={task.task_id} user={user} />}
    </>
  );
}

/** The download has the whole of it. */
function PatchStart({ id, user }: { id: string; user?: string }): ReactNode {
  const query = useApi(readTaskArtifact, { user, params: { id }, query: { name: 'patch', limit: 24_000 } });
  return (
    <Loaded query={query}>
      {({ content, encoding, next_offset }) =>
        encoding === 'utf-8' && (
          <Data label={taskText.patch} value={next_offset ? `${content}\n…` : content} />
        )
      }
    </Loaded>
  );
}
