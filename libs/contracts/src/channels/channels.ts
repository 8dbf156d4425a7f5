import { z } from 'zod';
import { allow } from '../caller.ts';
import { documentApi } from '../documents.ts';
import { ByName, Id, Name, Timestamp } from '../ids.ts';
import type { Topic } from '../procedure.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { UserId } from '../users.ts';
import { DingTalkSettings } from './dingtalk.ts';
import { SlackSettings } from './slack.ts';

/** A channel has the settings of exactly one of these. */
const kinds = z.object({ slack: SlackSettings, dingtalk: DingTalkSettings });
export type ChannelKinds = z.infer<typeof kinds>;
export const channelKinds = kinds.keyof().options;

export const ChannelSpec = z
  .strictObject({
    description: z.string().max(2000).optional(),
    ...kinds.partial().shape,
    agent: Name.default('default'),
    senders: z
      .enum(['anyone', 'known'])
      .default('anyone')
      .describe('Whether a sender who is no user’s identity becomes a new user, or is turned away.'),
    groups: z
      .record(Id, Name)
      .default({})
      .describe('Gives a group chat, by its id, to one of the tenant’s groups. Only members are answered.'),
    approvers: z
      .array(UserId)
      .max(200)
      .default([])
      .describe('Users who may decide others’ approvals here, also those that require an admin.'),
    path: z.string().optional().describe('Where the platform posts its events. Tenon sets it.'),
    enabled: z.boolean().default(true),
  })
  .refine((spec) => channelKinds.filter((kind) => spec[kind]).length === 1, {
    error: `Give the settings of exactly one of ${channelKinds.join(', ')}`,
  });
export type ChannelSpec = z.infer<typeof ChannelSpec>;

export const channels = documentApi({
  kind: 'channels',
  noun: 'channel',
  service: 'gateway',
  schema: ChannelSpec,
  secretFields: ['*.bot_token', '*.app_token', '*.signing_secret', '*.client_secret'],
  readers: allow.admins,
});

export const ChannelStatus = z.object({
  state: z.enum(['stopped', 'connecting', 'ready']).describe('Stopped while no gateway holds the channel.'),
  holder: z.string().nullable().describe('The gateway that holds it, as host/pid/token.'),
  error: z.string().nullable().describe('The last failure to connect or to post.'),
  error_at: Timestamp.nullable(),
});
export type ChannelStatus = z.infer<typeof ChannelStatus>;

export const ChannelConversation = z.object({
  target: z.string().describe('What a schedule or hook names to deliver here.'),
  user: z.string().nullable(),
  group: z.string().nullable(),
  session_id: z.string().nullable(),
  updated_at: Timestamp,
});
export type ChannelConversation = z.infer<typeof ChannelConversation>;

const named = { service: 'gateway', method: 'GET', roles: allow.admins, params: ByName } as const;

export const getChannelStatus = route({
  ...named,
  name: 'getChannelStatus',
  path: '/v1/channels/{name}/status',
  summary: 'Say whether a channel is connected, and why not',
  response: ChannelStatus,
});

export const listChannelConversations = route({
  ...named,
  name: 'listChannelConversations',
  path: '/v1/channels/{name}/conversations',
  summary: 'List the chats and threads in which a channel has been spoken to',
  query: PageQuery,
  response: pageSchema(ChannelConversation),
});

/** A channel was written or given up, or, if one is named, has a new message. */
export const channelNews: Topic<{ tenant: string; name: string } | null> = { subject: 'channels' };
