import { subscriptions } from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { titles } from '../text/titles.ts';
import { DeliveryList } from './deliveries.tsx';

const families = ['*', 'run.*', 'run.failed', 'approval.*', 'schedule.*', 'hook.*', 'workflow.*', 'budget.*'];

export default documentsPage({
  api: subscriptions,
  title: titles.subscriptions,
  about: [
    'Webhooks that are told of runs, approvals, schedules and budgets.',
    '接收运行、审批、定时任务和预算事件的 Webhook。',
    '実行、承認、スケジュール、予算のイベントを受け取る Webhook です。',
    '실행, 승인, 일정, 예산 이벤트를 받는 웹훅입니다.',
  ],
  columns: ['url', 'events', 'enabled'],
  fields: [
    'url',
    { path: 'secret', as: 'password' },
    { path: 'events', suggest: () => families },
    'headers',
    'enabled',
  ],
  tabs: [
    { label: titles.deliveries, Panel: ({ input }) => <DeliveryList subscription={input.params.name} /> },
  ],
});
