import type { Message } from '@a2a-js/sdk';
import {
  AgentWork,
  type Approval,
  ApprovalDecision,
  Id,
  type InputPart,
  TenonError,
  validate,
} from '@tenon/contracts';
import { decisionByText } from '../../channels/outbound/approval-text.ts';
import { inlineFile, refuseLinkedFile } from '../input-parts.ts';
import type { Visit } from '../run-feed.ts';

export async function workOf(visit: Visit, { parts }: Message): Promise<AgentWork> {
  const input: InputPart[] = [];
  for (const { content, filename, mediaType: media_type } of parts) {
    if (content?.$case === 'url') refuseLinkedFile();
    if (content?.$case === 'text') input.push({ type: 'text', text: content.value });
    if (content?.$case === 'data') input.push({ type: 'text', text: `\n${JSON.stringify(content.value)}\n` });
    if (content?.$case === 'raw') {
      const base64 = content.value.toString('base64');
      input.push(await inlineFile(visit, { name: filename || undefined, media_type, base64 }));
    }
  }
  return validate(AgentWork, { input }, 'message');
}

const DecisionPart = ApprovalDecision.extend({ approval_id: Id.optional() });

/** What a message to a task that needs input decides: by data parts, or in the words that a chat takes. */
export function decisionsOf(
  { parts }: Message,
  pending: Approval[],
): { id: string; body: ApprovalDecision }[] {
  const data = parts.flatMap(({ content }): unknown[] => (content?.$case === 'data' ? [content.value] : []));
  if (data.length === 0) {
    const text = parts.map(({ content }) => (content?.$case === 'text' ? content.value : '')).join('');
    const decision = decisionByText(text.trim(), pending);
    if (typeof decision === 'object') return [decision];
    const how =
      'Send the data part {"decision": "allow"} or {"decision": "deny"}, or the text /approve or /deny.';
    throw new TenonError('invalid_request', decision ?? `This task waits for an approval. ${how}`);
  }
  return data.map((value) => {
    const { approval_id, ...body } = validate(DecisionPart, value, 'data');
    const [named, another] = pending.filter(({ id }) => id === (approval_id ?? id));
    if (named && !another) return { id: named.id, body };
    throw new TenonError(
      'invalid_request',
      `approval_id: name one of ${pending.map(({ id }) => id).join(', ')}.`,
    );
  });
}
