import { z } from 'zod';
import { WebhookUrl } from '../scheduling/deliveries.ts';
import { SecretText } from '../secrets.ts';

export const SlackSettings = z
  .strictObject({
    bot_token: SecretText.min(1),
    app_token: SecretText.min(1).optional().describe('For Socket Mode.'),
    signing_secret: SecretText.min(1).optional().describe('For the Events API.'),
    stream: z.boolean().default(true).describe('Shows the answer while it is being written.'),
    api_url: WebhookUrl.default('https://slack.com/api/'),
  })
  .refine(({ app_token, signing_secret }) => app_token ?? signing_secret, {
    path: ['app_token'],
    error: 'Give an app_token for Socket Mode, or a signing_secret for the Events API',
  });
export type SlackSettings = z.infer<typeof SlackSettings>;
