import { type Approval, type EventData, truncate } from '@tenon/contracts';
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
export function approvalCode(id: string): string {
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
  const json = JSON.stringify(input, null, 2).replaceAll('```', '\\u0060'.repeat(3));
  const hidden = json.length - shownLength;
  const quoted = (text: string): string => `\`${text.replaceAll(/[`\s]+/g, ' ')}\``;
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
