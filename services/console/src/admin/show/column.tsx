import type { ReactNode } from 'react';
import { valueAt } from '../form/paths.ts';
import { type Label, type Labelled, labelOf, type LabelledPath } from '../text/say.ts';
import { Value } from './value.tsx';

/** One thing to show of a row: a path in it, or what `show` makes of it. */
export type Column<Row> = LabelledPath | Labelled | ComputedColumn<Row>;

interface ComputedColumn<Row> {
  label: Label;
  show(this: void, row: Row): ReactNode;
}

export function toComputed<Row>(column: Column<Row>): ComputedColumn<Row> {
  const spec = typeof column === 'string' ? { path: column } : column;
  if ('show' in spec) return spec;
  const name = spec.path.split('.').at(-1) ?? '';
  return { label: labelOf(spec), show: (row) => <Value name={name} value={valueAt(row, spec.path)} /> };
}

type Timed = { started_at: string | null; ended_at: string | null };

export const duration: Column<Timed> = {
  label: 'duration_ms',
  show: ({ started_at, ended_at }) => (
    <Value
      name="duration_ms"
      value={started_at && ended_at && Date.parse(ended_at) - Date.parse(started_at)}
    />
  ),
};

/** Of what the scheduler has started: an occurrence, a hook's task or a workflow's step. */
export const launchColumns: Column<
  Timed & {
    run_id: string | null;
    workflow_run_id?: string | null;
    output: string | null;
    error: { message: string } | null;
  }
>[] = [
  'status',
  duration,
  { label: 'output', show: ({ output, error }) => <Value name="output" value={error?.message ?? output} /> },
  {
    label: 'run_id',
    show: ({ run_id, workflow_run_id }) => (
      <Value name={run_id ? 'run_id' : 'workflow_run_id'} value={run_id ?? workflow_run_id} />
    ),
  },
];
