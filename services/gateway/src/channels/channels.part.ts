import { channels } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import type { Part } from '@tenon/runtime';
import { documentController } from '@tenon/tenancy';
import { ChannelsController } from './channels.controller.ts';
import { LeasesStore } from './holding/leases.store.ts';
import { Steward } from './holding/steward.ts';
import { Answerer } from './inbound/answerer.ts';
import { ChatCommands } from './inbound/chat-commands.ts';
import { ConversationsStore } from './inbound/conversations.store.ts';
import { Decisions } from './inbound/decisions.ts';
import { Inputs } from './inbound/inputs.ts';
import { Reception } from './inbound/reception.ts';
import { TurnsStore } from './inbound/turns.store.ts';
import { Lines } from './lines.ts';
import { Poster } from './outbound/poster.ts';
import { PostsStore } from './outbound/posts.store.ts';
import { Replies } from './outbound/replies.ts';
import { Connections } from './targets/connections.ts';
import { TargetsController } from './targets/targets.controller.ts';

export const channelsPart: Part = {
  controllers: [ChannelsController, documentController(channels, { put: false }), TargetsController],
  providers: [
    Answerer,
    ChatCommands,
    Connections,
    ConversationsStore,
    Decisions,
    Egress,
    Inputs,
    LeasesStore,
    Lines,
    Poster,
    PostsStore,
    Reception,
    Replies,
    Steward,
    TurnsStore,
  ],
};
