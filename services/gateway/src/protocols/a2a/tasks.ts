import { Artifact, Task, TaskState, TaskStatus } from '@a2a-js/sdk';
import { type Approval, emptyRequest, hasEnded, listFiles, type Run } from '@tenon/contracts';
import { describeApprovals } from '../../channels/outbound/approval-text.ts';
import type { AgentVisit } from '../agent-visit.ts';
import { approvalsOf } from '../run-feed.ts';

/** A run that waits for no approval goes on by itself. */
const states: Record<Run['status'], TaskState> = {
  queued: TaskState.TASK_STATE_SUBMITTED,
  running: TaskState.TASK_STATE_WORKING,
  waiting: TaskState.TASK_STATE_WORKING,
  completed: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  cancelled: TaskState.TASK_STATE_CANCELED,
};

export function answerArtifact(part: object): Artifact {
  return Artifact.fromJSON({ artifactId: 'answer', name: 'answer', parts: [part] });
}

export function statusOf(run: Run, contextId: string, approvals: Approval[] = []): TaskStatus {
  const said = (id: string, parts: object[]): object => ({
    messageId: id,
    role: 'ROLE_AGENT',
    taskId: run.id,
    contextId,
    parts,
  });
  const [first] = approvals;
  if (first) {
    return TaskStatus.fromJSON({
      state: TaskState.TASK_STATE_INPUT_REQUIRED,
      message: said(first.id, [{ text: describeApprovals(approvals) }, { data: { approvals } }]),
      timestamp: first.created_at,
    });
  }
  const isResumed = run.status === 'queued' && run.started_at !== null;
  return TaskStatus.fromJSON({
    state: states[isResumed ? 'running' : run.status],
    message: run.error && said(`${run.id}-error`, [{ text: run.error.message }, { data: run.error }]),
    timestamp: run.ended_at ?? run.started_at ?? run.created_at,
  });
}

export async function taskOf(visit: AgentVisit, run: Run, contextId: string): Promise<Task> {
  const { id, session_id, usage, output, output_json } = run;
  const answer = output_json == null ? { text: output } : { data: output_json };
  return {
    ...Task.fromJSON({ id, contextId, metadata: { session_id, usage } }),
    status: statusOf(run, contextId, await approvalsOf(visit, run)),
    artifacts: [...(output === null ? [] : [answerArtifact(answer)]), ...(await filesOf(visit, run))],
  };
}

/** A session has one run at a time, so the files sent in its time are this run's. */
async function filesOf(visit: AgentVisit, run: Run): Promise<Artifact[]> {
  if (!hasEnded(run)) return [];
  const query = { session_id: run.session_id, limit: 500 };
  const { data } = await visit.bus.call(listFiles, { ...emptyRequest, caller: visit.caller, query });
  const [from, to] = [Date.parse(run.started_at ?? ''), Date.parse(run.ended_at ?? '')];
  return data
    .filter(({ created_at }) => Date.parse(created_at) >= from && Date.parse(created_at) <= to)
    .map(({ id, name, media_type }) =>
      Artifact.fromJSON({
        artifactId: id,
        name,
        parts: [{ url: visit.urlOf(`/v1/files/${id}`), filename: name, mediaType: media_type }],
      }),
    );
}
