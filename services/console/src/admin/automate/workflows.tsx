import { createWorkflowRun, listWorkflowRuns, workflows, type WorkflowSpec } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { documentsPage, type Opened } from '../documents/documents-page.tsx';
import { Action } from '../form/action.tsx';
import type { Json } from '../form/paths.ts';
import { useAgents } from '../form/suggestions.ts';
import { duration } from '../show/column.tsx';
import { Listing } from '../show/listing.tsx';
import { Value } from '../show/value.tsx';
import { titles } from '../text/titles.ts';

/** A step is one of three kinds, and shows the fields of all until it has one. */
const isUndecided = ({ tool, prompt, approval }: Json): boolean => !tool && !prompt && !approval;

function Start({ document, input: { params } }: Opened<WorkflowSpec>): ReactNode {
  const navigate = useNavigate();
  const input = Object.fromEntries(
    Object.entries(document.inputs).map(([name, spec]) => [name, spec.default ?? '']),
  );
  return (
    <Action
      route={createWorkflowRun}
      input={{ params, body: { input } }}
      label="runNow"
      subject={params.name}
      fields={[{ path: 'input', as: 'yaml' }, 'approvals']}
      onDone={({ id }) => void navigate(`/workflow-runs/${id}`)}
    />
  );
}

export default documentsPage({
  api: workflows,
  title: titles.workflows,
  about: [
    'Fixed steps of tools, prompts and approvals.',
    '由工具、提示词和审批组成的固定步骤。',
    'ツール、プロンプト、承認からなる決まった手順です。',
    '도구, 프롬프트, 승인으로 이루어진 정해진 단계입니다.',
  ],
  columns: [
    'description',
    'agent',
    { label: 'steps', show: ({ steps }) => <Value name="steps" value={steps.map(({ name }) => name)} /> },
    'updated_at',
  ],
  fields: [
    'description',
    { path: 'agent', suggest: useAgents },
    'deadline',
    {
      path: 'inputs',
      each: [
        'description',
        { path: 'default', as: 'text', label: ['Default', '默认值', '既定値', '기본값'] },
      ],
    },
    {
      path: 'steps',
      each: [
        'name',
        'if',
        { path: 'needs', wide: false, label: ['After the steps', '前置步骤', '先行ステップ', '선행 단계'] },
        { path: 'prompt', as: 'lines', when: isUndecided },
        { path: 'tool', when: isUndecided },
        { path: 'input', as: 'yaml', when: ({ tool }) => tool },
        {
          path: 'approval',
          when: isUndecided,
          label: ['Question for a person', '向人提出的问题', '人への質問', '사람에게 할 질문'],
        },
        {
          path: 'continue_on_error',
          label: ['Go on if it fails', '失败后继续', '失敗しても続行', '실패해도 계속'],
        },
      ],
    },
    { path: 'output', wide: true },
  ],
  template: { steps: [{ name: 'first' }] },
  Actions: Start,
  tabs: [
    {
      label: 'history',
      Panel: ({ input }) => (
        <Listing
          route={listWorkflowRuns}
          input={{ query: { workflow: input.params.name } }}
          live
          filters={['status']}
          columns={['created_at', 'status', duration, 'output', 'revision']}
          link={({ id }) => `/workflow-runs/${id}`}
        />
      ),
    },
  ],
});
