import {
  createTenantKey,
  eraseTenant,
  getTenant,
  listTenants,
  putTenant,
  TenantSpec,
} from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { Action } from '../form/action.tsx';
import { limitFields } from '../form/common-fields.ts';
import { keyFields, ShownOnce } from '../govern/new-key.tsx';
import { titles } from '../text/titles.ts';
import { UsageReport } from '../usage/report.tsx';
import { Export, Import } from './archives.tsx';

export default documentsPage({
  api: { schema: TenantSpec, list: listTenants, get: getTenant, put: putTenant, delete: eraseTenant },
  title: titles.tenants,
  about: [
    'Each has its own data, keys, limits and bill.',
    '每个租户都有独立的数据、密钥、限额和账单。',
    'テナントごとにデータ、キー、制限、請求が分かれます。',
    '테넌트마다 데이터, 키, 한도, 청구가 분리됩니다.',
  ],
  columns: ['name', 'status', 'namespace', 'limits.concurrent_runs', 'limits.budget.usd', 'created_at'],
  fields: [
    'name',
    'status',
    'namespace',
    {
      group: 'limits',
      fields: [
        'limits.concurrent_runs',
        ...limitFields('limits.'),
        { path: 'limits.schedules', label: titles.schedules },
      ],
    },
    'egress_allow',
    'labels',
    {
      group: ['Single sign-on (OIDC)', '单点登录（OIDC）', 'シングルサインオン（OIDC）', '싱글 사인온(OIDC)'],
      fields: [
        'oidc.issuer',
        'oidc.client_id',
        'oidc.audience',
        { path: 'oidc.client_secret', placeholder: '${secret:NAME}' },
        'oidc.default_role',
        {
          path: 'oidc.roles',
          label: [
            'Roles of the issuer’s groups',
            '签发方群组对应的角色',
            '発行者のグループに対応するロール',
            '발급자 그룹별 역할',
          ],
        },
        'oidc.groups',
      ],
    },
  ],
  erases: [
    'This erases all of the tenant’s data. Only its billing totals stay.',
    '这将清除该租户的全部数据，仅保留账单汇总。',
    'テナントのデータをすべて消去します。請求の合計のみ残ります。',
    '테넌트의 모든 데이터를 삭제합니다. 청구 합계만 남습니다.',
  ],
  ListActions: Import,
  Actions: ({ input: { params } }) => (
    <>
      <Action
        route={createTenantKey}
        input={{ params, body: { role: 'admin' } }}
        label="createKey"
        subject={params.code}
        fields={keyFields}
        result={({ key }) => <ShownOnce secret={key} />}
      />
      <Export code={params.code} />
    </>
  ),
  tabs: [{ label: titles.usage, Panel: ({ document }) => <UsageReport tenant={document} /> }],
});
