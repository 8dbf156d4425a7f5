import { agents } from '@tenon/contracts';
import { documentsPage } from '../documents/documents-page.tsx';
import { permissionFields } from '../form/common-fields.ts';
import { useModels } from '../form/suggestions.ts';
import { titles } from '../text/titles.ts';
import { Revisions } from './revisions.tsx';

export default documentsPage({
  api: agents,
  title: titles.agents,
  about: [
    'A model with its instructions, tools and permissions.',
    '由模型及其指令、工具和权限组成。',
    'モデルと、その指示・ツール・権限の組み合わせです。',
    '모델과 그 지침, 도구, 권한의 묶음입니다.',
  ],
  columns: ['description', 'model', 'permissions.mode', 'tools', 'revision', 'updated_at'],
  fields: [
    'description',
    { path: 'model', suggest: useModels },
    { path: 'instructions', as: 'lines' },
    'tools',
    { group: 'permissions', fields: ['permissions.mode', ...permissionFields] },
    { group: ['Sandbox', '沙箱', 'サンドボックス', '샌드박스'], fields: ['sandbox.hosts', 'sandbox.env'] },
    { group: 'limits', fields: ['limits.max_steps', 'limits.max_output_tokens'] },
    {
      path: 'features',
      as: 'yaml',
      placeholder: 'memory: false',
      label: ['Features', '功能', '機能', '기능'],
    },
    { path: 'output_schema', as: 'yaml', placeholder: 'type: object' },
    {
      path: 'user_tokens',
      as: 'yaml',
      placeholder: 'hide: [tools, reasoning]',
      label: ['User tokens', '用户令牌', 'ユーザートークン', '사용자 토큰'],
    },
  ],
  tabs: [{ label: ['Revisions', '版本', 'リビジョン', '리비전'], Panel: Revisions }],
});
