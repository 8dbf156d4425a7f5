import type { Launch } from '@tenon/contracts';

/** The body of a delivery that tells of a schedule, a hook or a workflow. */
export interface Told {
  type: string;
  data: Partial<Pick<Launch, 'output' | 'error'>> & {
    schedule?: string;
    hook?: string;
    workflow?: string;
    reason?: string;
  };
}

/** What a person is told in a chat: the answer itself, or what went wrong. */
export function chatText({ type, data }: Told): string {
  const [source = '', outcome = ''] = type.split('.');
  if (outcome === 'completed' && data.output?.trim()) return data.output;
  const ending = ['completed', 'failed'].includes(outcome) ? outcome : `was ${outcome}`;
  const name = data.schedule ?? data.hook ?? data.workflow;
  return `The ${source} "${name}" ${ending}. ${data.error?.message ?? data.reason ?? ''}`.trim();
}
