import type { Run } from '@tenon/contracts';

/** What a run needs from a person, in words. Empty if it goes on by itself. */
export function waitNotice({ id, status, waiting_for }: Run): string {
  const needs = waiting_for
    .filter(({ type }) => type !== 'run')
    .map((wait) =>
      wait.type === 'approval'
        ? `Waiting for approval ${wait.id}: decide it with POST /v1/approvals/${wait.id}.`
        : `Waiting for ${wait.type} ${wait.id}.`,
    );
  if (status !== 'waiting' || needs.length === 0) return '';
  return `${needs.join(' ')} The run then goes on, and GET /v1/runs/${id} has its answer.`;
}
