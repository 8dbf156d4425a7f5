import { projects } from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { useAgents } from '../form/suggestions.ts';
import { taskText } from './task-text.ts';

const seconds = { path: 'timeout_seconds', label: taskText.seconds } as const;

export default documentsPage({
  api: projects,
  title: taskText.projects,
  about: [
    'The checks, set-up and limits of coding tasks.',
    '编码任务的检查、准备步骤和限制。',
    'コーディングタスクのチェック、セットアップ、上限です。',
    '코딩 작업의 검사, 준비 단계, 한도입니다.',
  ],
  columns: [
    'description',
    'agent',
    { label: taskText.checks, show: ({ checks }) => Object.keys(checks).join(', ') },
  ],
  fields: [
    'description',
    { path: 'agent', suggest: useAgents },
    { path: 'checks', label: taskText.checks, each: ['command', seconds] },
    {
      path: 'allow_drafts',
      label: [
        'Allow tasks without a check',
        '允许没有检查的任务',
        'チェックのないタスクを許可',
        '검사 없는 작업 허용',
      ],
    },
    { path: 'max_repair_attempts', label: taskText.repairs },
    { path: 'max_task_seconds', label: taskText.seconds },
    { path: 'setup', label: ['Set-up', '准备步骤', 'セットアップ', '준비 단계'], as: 'yaml' },
  ],
});
