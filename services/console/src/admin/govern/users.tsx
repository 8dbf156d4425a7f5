import { deleteUser, exportUser, getUser, listUsers, putUser, UserSpec } from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { limitFields } from '../form/common-fields.ts';
import { Download } from '../form/download.tsx';
import { RunList } from '../runs/run-list.tsx';
import { titles } from '../text/titles.ts';
import { UsageReport } from '../usage/report.tsx';

export default documentsPage({
  api: { schema: UserSpec, list: listUsers, get: getUser, put: putUser, delete: deleteUser },
  title: titles.users,
  about: [
    'The people whom agents serve. Each is created on first use.',
    '智能体服务的用户，首次使用时自动创建。',
    'エージェントを利用する人です。初回の利用時に作成されます。',
    '에이전트를 이용하는 사람입니다. 처음 사용할 때 생성됩니다.',
  ],
  columns: ['status', 'groups', 'identities', 'limits.budget.usd', 'created_at'],
  fields: [
    'status',
    'groups',
    'identities',
    { group: 'limits', fields: ['limits.concurrent_runs', ...limitFields('limits.')] },
  ],
  erases: [
    'This erases the user with their keys, sessions, files and memory.',
    '这将删除该用户及其密钥、会话、文件和记忆。',
    'ユーザーと、そのキー、セッション、ファイル、メモリをすべて消去します。',
    '사용자와 그 키, 세션, 파일, 메모리를 모두 삭제합니다.',
  ],
  Actions: ({ input: { params } }) => (
    <Download route={exportUser} input={{ params }} label="export" fileName={`${params.id}.jsonl.gz`} />
  ),
  tabs: [
    { label: titles.usage, Panel: ({ document: { id } }) => <UsageReport user={id} /> },
    { label: titles.runs, Panel: ({ document: { id } }) => <RunList user={id} /> },
  ],
});
