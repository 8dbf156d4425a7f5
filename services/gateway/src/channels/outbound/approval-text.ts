import {
  type Approval,
  type ApprovalDecision,
  type EventData,
  spellOutHidden,
  truncate,
} from '@tenon/contracts';
import type { Choice } from '../line.ts';

type Question = EventData<'approval.requested'>;

const shownLength = 20_000;

const outcomes: Record<Exclude<Approval['status'], 'pending'>, string> = {
  allowed: 'Allowed.',
  denied: 'Denied.',
  expired: 'Nobody decided in time.',
  cancelled: 'No longer needed.',
};

/** What a person types to name one of several approvals. */
function approvalCode(id: string): string {
  return id.slice(-6);
}

export function choicesOf({ grant }: Question): Choice[] {
  return [
    { decision: 'allow', label: 'Allow' },
    ...(grant ? [{ decision: 'allow_session', label: 'Allow for this session' } as const] : []),
    { decision: 'deny', label: 'Deny' },
  ];
}

/** The call as its approver must see it. The model wrote the input, so it must not get out of its code block. */
export function describeCall({ name, input, risk, reason, grant }: Question): string {
  const json = spellOutHidden(JSON.stringify(input, null, 2)).replaceAll('```', '\\u0060'.repeat(3));
  const hidden = json.length - shownLength;
  const quoted = (text: string): string => `\`${spellOutHidden(text.replaceAll(/[`\s]+/g, ' '))}\``;
  return [
    `**Approval needed:** ${quoted(name)}, ${risk} risk. ${quoted(reason)}`,
    `\`\`\`\n${truncate(json, shownLength)}\n\`\`\``,
    hidden > 0 &&
      `**${hidden} more characters are not shown.** Read them in the console before you allow this.`,
    grant && `For the session, this would allow ${quoted(grant)}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function describeStatus(
  { approval_id, requires_admin }: Question,
  status: Approval['status'],
): string {
  if (status !== 'pending') return `**${outcomes[status]}**`;
  const code = approvalCode(approval_id);
  return `${requires_admin ? 'An approver must reply' : 'Reply'} \`/approve #${code}\` or \`/deny #${code}\`.`;
}

/** For a client that has no buttons. */
export function describeApprovals(approvals: Approval[]): string {
  return approvals
    .map((approval) => ({ ...approval, approval_id: approval.id }))
    .flatMap((question) => [describeCall(question), describeStatus(question, 'pending')])
    .join('\n\n');
}

export const decisionText: RegExp = /^\/(approve|deny)(?:\s+#(\w+))?(?:\s+(.*))?$/is;

export const noSuchApproval = 'No such approval is waiting here.';

/** Reads `/approve [#CODE] [session]` and `/deny [#CODE] [reason]`. A string says what is wrong with one. */
export function decisionByText(
  text: string,
  pending: Approval[],
): { id: string; body: ApprovalDecision } | string | undefined {
  const [, verb, code, rest = ''] = decisionText.exec(text) ?? [];
  if (!verb) return undefined;
  const denies = verb.toLowerCase() === 'deny';
  if (!denies && !/^(session)?$/i.test(rest)) return 'Write `/approve`, or `/approve #CODE session`.';
  const [approval, another] = pending.filter(({ id }) => !code || approvalCode(id) === code.toLowerCase());
  if (!approval) return noSuchApproval;
  if (another)
    return `Several approvals are waiting. Name one: ${pending.map(({ id }) => `\`/${verb} #${approvalCode(id)}\``).join(', ')}.`;
  const body: ApprovalDecision = denies
    ? { decision: 'deny', reason: truncate(rest, 2000) || undefined }
    : { decision: rest ? 'allow_session' : 'allow' };
  return { id: approval.id, body };
}
