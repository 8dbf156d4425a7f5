import { Alert } from '@mantine/core';
import { deleteSkill, getSkill, listSkills, putSkill, Skill } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { documentsPage, type Opened } from '../documents/documents-page.tsx';
import { useWhose } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import { Table } from '../show/table.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

function Install(): ReactNode {
  const whose = useWhose();
  return (
    <>
      <Action
        route={putSkill}
        input={whose}
        params={['name']}
        label={['Install from git', '从 Git 安装', 'Git からインストール', 'Git에서 설치']}
        fields={[
          { path: 'git', wide: true },
          {
            path: 'ref',
            label: [
              'Branch, tag or commit',
              '分支、标签或提交',
              'ブランチ・タグ・コミット',
              '브랜치, 태그 또는 커밋',
            ],
          },
          'path',
        ]}
      />
      <Action
        route={putSkill}
        input={{ ...whose, headers: { 'content-type': 'application/octet-stream' } }}
        params={['name']}
        file=".md,.zip,.tar,.tgz,.gz"
        label="upload"
      />
    </>
  );
}

function Summary({ document: { warnings, files } }: Opened<Skill>): ReactNode {
  const say = useSay();
  const bundled = say([
    'Saving here replaces the whole skill, and so drops its bundled files. To keep them, upload it again.',
    '在此保存会替换整个技能，并丢弃其附带文件。如需保留，请重新上传。',
    'ここで保存するとスキル全体が置き換わり、同梱ファイルは失われます。残すには再度アップロードしてください。',
    '여기서 저장하면 스킬 전체가 교체되어 포함된 파일이 사라집니다. 유지하려면 다시 업로드하세요.',
  ]);
  return [...warnings, ...(files.length > 0 ? [bundled] : [])].map((warning) => (
    <Alert key={warning} color="orange">
      {warning}
    </Alert>
  ));
}

export default documentsPage({
  api: {
    schema: Skill.pick({ content: true }),
    list: listSkills,
    get: getSkill,
    put: putSkill,
    delete: deleteSkill,
  },
  scoped: true,
  title: titles.skills,
  about: [
    'Instructions and files that an agent loads when a task calls for them.',
    '智能体在任务需要时加载的指令和文件。',
    'タスクに応じてエージェントが読み込む指示とファイルです。',
    '작업에 필요할 때 에이전트가 불러오는 지침과 파일입니다.',
  ],
  columns: ['description', { label: 'files', show: ({ files }) => files.length }, 'source', 'updated_at'],
  fields: [{ path: 'content', as: 'code' }],
  template: { content: '---\nname: \ndescription: \n---\n\n' },
  ListActions: Install,
  Summary,
  tabs: [
    {
      label: 'files',
      Panel: ({ document }) => (
        <Table
          rows={[{ path: 'SKILL.md', size: new Blob([document.content]).size }, ...document.files]}
          columns={['path', 'size']}
        />
      ),
    },
  ],
});
