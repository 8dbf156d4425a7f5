import { notFound, type RewindRequest, TenonError } from '@tenon/contracts';

/** A session's runs and rewinds, in order, each with the numbers of its first and last event. */
export type Milestone = { first: number; last: number } & (
  | { run_id: string }
  | { run_id: null; to_seq: number | null }
);

function refuse(message: string): never {
  throw new TenonError('conflict', message);
}

/** The last run that no rewind has taken back. */
function lastStandingRun(milestones: Milestone[]): Milestone | undefined {
  let upTo = Infinity;
  return milestones.findLast((milestone) => {
    if (milestone.first > upTo) return false;
    if (milestone.run_id === null) upTo = milestone.to_seq ?? upTo;
    return milestone.run_id !== null;
  });
}

/** The event just after which the session is to stand. Never within a run, since files are saved once a run. */
export function rewindTarget(
  { run_id, to_seq, undo }: RewindRequest,
  milestones: Milestone[],
  lastSeq: number,
): number {
  if (to_seq !== undefined) {
    if (to_seq > lastSeq)
      throw new TenonError('invalid_request', `to_seq: the session's last event is ${lastSeq}.`);
    const within = milestones.find(({ first, last }) => first <= to_seq && to_seq < last);
    return within ? within.first - 1 : to_seq;
  }
  const before = undo
    ? (milestones.findLast((milestone) => milestone.run_id === null) ??
      refuse('The session has no rewind to undo.'))
    : run_id === undefined
      ? (lastStandingRun(milestones) ?? refuse('The session has no run to rewind.'))
      : (milestones.find((milestone) => milestone.run_id === run_id) ??
        notFound('run of this session', run_id));
  return before.first - 1;
}
