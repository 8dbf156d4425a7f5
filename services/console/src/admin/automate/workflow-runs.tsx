import { cancelWorkflowRun, getWorkflowRun } from '@tenon/contracts';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useApi } from '../../api/hooks.ts';
import { Page } from '../../shell/page-frame.tsx';
import { Loaded, Problem } from '../../shell/states.tsx';
import { useWhose } from '../documents/scope.tsx';
import { Action } from '../form/action.tsx';
import { duration, launchColumns } from '../show/column.tsx';
import { Data } from '../show/data.tsx';
import { Facts, Table } from '../show/table.tsx';
import { useSay } from '../text/say.ts';
import { titles } from '../text/titles.ts';

export default function WorkflowRun(): ReactNode {
  const say = useSay();
  const input = { user: useWhose().user, params: { id: useParams()['*'] ?? '' } };
  const query = useApi(getWorkflowRun, input);
  const isOpen = query.data?.ended_at === null;
  useApi(getWorkflowRun, input, { enabled: isOpen && !input.user, refetchInterval: 2000 });
  return (
    <Page
      title={query.data?.workflow ?? say(titles.workflowRuns)}
      description={input.params.id}
      actions={isOpen && <Action route={cancelWorkflowRun} input={input} label="stop" warning="cannotUndo" />}
    >
      <Loaded query={query}>
        {(run) => (
          <>
            <Facts row={run} columns={['status', 'created_at', duration, 'revision']} />
            <Problem error={run.error?.message} />
            <Table rows={run.steps} columns={['name', ...launchColumns]} />
            <Data label="input" value={run.input} />
            <Data label="output" value={run.output} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
