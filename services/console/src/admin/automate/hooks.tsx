import { hooks, listHookTasks, rotateHookPath } from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { Action } from '../form/action.tsx';
import { launchFields } from '../form/common-fields.ts';
import { useAgents, useUsers, useWorkflows } from '../form/suggestions.ts';
import { launchColumns } from '../show/column.tsx';
import { Inlet } from '../show/copyable.tsx';
import { Listing } from '../show/listing.tsx';
import { titles } from '../text/titles.ts';

export default documentsPage({
  api: hooks,
  title: titles.hooks,
  about: [
    'Addresses at which other systems start an agent or a workflow.',
    '供其他系统启动智能体或工作流的地址。',
    '他のシステムがエージェントやワークフローを起動するためのアドレスです。',
    '다른 시스템이 에이전트나 워크플로를 시작하는 주소입니다.',
  ],
  columns: [
    'source',
    { label: 'target', show: ({ workflow, agent }) => workflow ?? agent ?? 'default' },
    'description',
    'enabled',
  ],
  fields: [
    'description',
    'source',
    { path: 'secret', as: 'password' },
    { path: 'agent', suggest: useAgents, when: ({ workflow }) => !workflow },
    { path: 'workflow', suggest: useWorkflows, when: ({ agent, prompt }) => !agent && !prompt },
    { path: 'prompt', as: 'lines', when: ({ workflow }) => !workflow },
    'if',
    { path: 'session_key', label: ['Session key', '会话键', 'セッションキー', '세션 키'] },
    { path: 'user', suggest: useUsers },
    ...launchFields,
    'enabled',
  ],
  Summary: ({ document }) => <Inlet path={document.path} />,
  Actions: ({ input: { params } }) => (
    <Action
      route={rotateHookPath}
      input={{ params }}
      label={['Change the address', '更换地址', 'アドレスを変更', '주소 변경']}
      warning={[
        'The old address stops working at once.',
        '旧地址将立即失效。',
        '古いアドレスは直ちに使えなくなります。',
        '이전 주소는 즉시 사용할 수 없게 됩니다.',
      ]}
    />
  ),
  tabs: [
    {
      label: 'history',
      Panel: ({ input: { params } }) => (
        <Listing route={listHookTasks} input={{ params }} live columns={['created_at', ...launchColumns]} />
      ),
    },
  ],
});
