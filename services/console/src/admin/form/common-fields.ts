import type { Field } from './field.ts';

/** What a tenant, a user and a key can each be held to. `at` is their path, with its dot. */
export function limitFields(at: `${string}.` | '' = ''): Field[] {
  return [
    { path: `${at}requests_per_minute`, label: 'requests_per_minute' },
    { path: `${at}budget.usd`, label: 'usd' },
    { path: `${at}budget.period`, label: 'period' },
    {
      path: `${at}budget.allow_unpriced`,
      label: 'allow_unpriced',
      when: (value) => JSON.stringify(value).includes('"budget":'),
    },
  ];
}

export const permissionFields: Field[] = [
  'permissions.approval_ttl_seconds',
  'permissions.require_admin',
  'permissions.require_service',
  { path: 'permissions.allow', placeholder: 'exec(kubectl get *)' },
  'permissions.ask',
  'permissions.deny',
];

/** What a schedule and a hook both say of the runs that they start. */
export const launchFields: Field[] = [
  'workspace',
  'deadline',
  'approvals',
  {
    path: 'deliver.url',
    label: 'deliver',
    placeholder: 'https://',
    when: ({ deliver }) => typeof deliver !== 'string',
  },
  {
    path: 'deliver',
    as: 'text',
    placeholder: 'user:ID',
    when: ({ deliver }) => !deliver,
    label: ['Or to a chat', '或发送到对话', 'またはチャットへ', '또는 대화로'],
  },
];
