import type { Interrupt, ResumeEntry } from '@ag-ui/core';
import { type ApprovalDecision, notFound, validate } from '@tenon/contracts';
import { z } from 'zod';
import type { Pause } from '../run-feed.ts';

const Answer = z.object({
  approved: z.boolean(),
  editedArgs: z.record(z.string(), z.unknown()).optional().describe('Replaces the call’s arguments.'),
  forSession: z.boolean().optional().describe('Also allows such calls for the rest of the thread.'),
  reason: z.string().max(2000).optional().describe('The model is told the reason for a denial.'),
});
const responseSchema = z.toJSONSchema(Answer);

/** An id also says where the stream stopped, so a resume misses nothing, whenever and wherever it arrives. */
export function interruptsOf({ run_id, approvals, after }: Pause): Interrupt[] {
  return approvals.map(({ id, call_id, name, input, reason, risk, grant, requires_admin, expires_at }) => ({
    id: `${id}.${run_id}.${after}`,
    reason: 'tool_call',
    message: `${name} needs approval. ${reason}`,
    toolCallId: call_id,
    responseSchema,
    expiresAt: expires_at,
    metadata: { approval_id: id, name, input, risk, grant, requires_admin },
  }));
}

type Resume = Pick<Pause, 'run_id' | 'after'> & { id: string; body: ApprovalDecision };

export function readResume(entry: ResumeEntry): Resume {
  const [, id = '', run_id = '', after] =
    /^(\w{1,100})\.(\w{1,100})\.(\d{1,9})$/.exec(entry.interruptId) ??
    notFound('interrupt', entry.interruptId);
  const given: unknown = entry.status === 'cancelled' ? { approved: false } : entry.payload;
  const { approved, editedArgs, forSession, reason } = validate(Answer, given, 'resume.payload');
  const body: ApprovalDecision = approved
    ? { decision: forSession ? 'allow_session' : 'allow', input: editedArgs }
    : { decision: 'deny', reason };
  return { id, run_id, after: Number(after), body };
}
