import { ApprovalDecision, type DingTalkSettings, Id } from '@tenon/contracts';
import { z } from 'zod';
import type { Attachment, ChatMessage, Press } from '../line.ts';

const Person = z.string().regex(/^\S{1,128}$/);

const RobotMessage = z.object({
  msgId: Id,
  msgtype: z.string(),
  conversationId: z.string().regex(/^[^\s#]{1,256}$/),
  conversationType: z.enum(['1', '2']).describe('Direct, or group.'),
  senderId: Person,
  senderStaffId: z.string().max(128).optional().describe('Missing for someone outside the organisation.'),
  text: z.object({ content: z.string() }).optional(),
  content: z
    .object({
      downloadCode: z.string().optional(),
      fileName: z.string().optional(),
      recognition: z.string().optional(),
      richText: z
        .array(z.object({ text: z.string().optional(), downloadCode: z.string().optional() }))
        .optional(),
    })
    .optional(),
});

const CardCallback = z.object({ outTrackId: Id, userId: Person, content: z.string() });

const Pressed = z.object({
  cardPrivateData: z.object({
    actionIds: z.array(z.string()).default([]),
    params: z.object({ id: z.string().optional() }).default({}),
  }),
});

export function toMessage(data: unknown, { voice }: DingTalkSettings): ChatMessage | undefined {
  const message = RobotMessage.safeParse(data).data;
  if (!message) return undefined;
  const { msgId: id, msgtype, conversationId: chat, text, content = {} } = message;
  const sender = message.senderStaffId || message.senderId;
  const address = message.conversationType === '1' ? { chat, person: sender } : { chat };
  const empty: ChatMessage = { type: 'message', id, sender, address, text: '', attachments: [] };
  const attached = (name: string, ref?: string): Attachment[] => (ref ? [{ name, ref }] : []);

  switch (msgtype) {
    case 'text':
      return { ...empty, text: text?.content.trim() ?? '' };
    case 'richText': {
      const pieces = content.richText ?? [];
      return {
        ...empty,
        text: pieces
          .map((piece) => piece.text ?? '')
          .join('')
          .trim(),
        attachments: pieces.flatMap(({ downloadCode }, index) => attached(`picture-${index}`, downloadCode)),
      };
    }
    case 'audio': {
      if (!voice) return { ...empty, unreadable: 'Voice messages are turned off here. Please type it.' };
      const heard = content.recognition?.trim();
      if (!heard)
        return { ...empty, unreadable: 'I could not make out that voice message. Please try again.' };
      return { ...empty, text: `[Transcribed from a voice message] ${heard}` };
    }
    case 'picture':
    case 'video':
    case 'file':
      return { ...empty, attachments: attached(content.fileName ?? msgtype, content.downloadCode) };
    default:
      return { ...empty, unreadable: 'I can read text, voice messages, pictures and files, but not this.' };
  }
}

export function buttonId(decision: ApprovalDecision['decision'], approval: string): string {
  return `${decision}:${approval}`;
}

export function toPress(data: unknown, frameId: string): Press | undefined {
  const callback = CardCallback.safeParse(data).data;
  const pressed = callback && Pressed.safeParse(JSON.parse(callback.content)).data?.cardPrivateData;
  // Templates differ in which of the two carries the button's id.
  for (const button of pressed ? [pressed.params.id, ...pressed.actionIds] : []) {
    const [choice, approval_id] = button?.split(':') ?? [];
    const decision = ApprovalDecision.shape.decision.safeParse(choice).data;
    if (callback && decision && approval_id)
      return {
        type: 'press',
        id: `${button} ${frameId}`,
        sender: callback.userId,
        approval_id,
        decision,
      };
  }
  return undefined;
}
