import { z } from 'zod';
import { Id } from '../ids.ts';
import { WebhookUrl } from '../scheduling/deliveries.ts';
import { SecretText } from '../secrets.ts';

export const DingTalkSettings = z.strictObject({
  client_id: Id,
  client_secret: SecretText.min(1),
  robot_code: Id.optional().describe('The client_id unless given.'),
  replies: z.enum(['markdown', 'card']).default('markdown').describe('A card shows the answer as it grows.'),
  card_template: z
    .strictObject({ id: Id, variable: Id.default('content').describe('Its streaming Markdown variable.') })
    .optional()
    .describe('An AI card template of your own, in place of DingTalk’s public one.'),
  approvals: z.enum(['text', 'button']).default('text'),
  voice: z.boolean().default(true).describe('Takes the text that DingTalk recognised in a voice message.'),
  api_url: WebhookUrl.default('https://api.dingtalk.com'),
  media_url: WebhookUrl.default('https://oapi.dingtalk.com'),
});
export type DingTalkSettings = z.infer<typeof DingTalkSettings>;
