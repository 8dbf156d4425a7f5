import type { Part } from '@tenon/runtime';
import { AgentProtocolsController } from './agent-protocols.controller.ts';
import { AttachmentLinks } from './pomeloclaw/attachment-links.ts';
import { Chats } from './pomeloclaw/chats.ts';
import { PomeloclawController } from './pomeloclaw/pomeloclaw.controller.ts';
import { Repeats } from './repeats.ts';
import { ThreadsStore } from './threads.store.ts';
import { Threads } from './threads.ts';

export const protocolsPart: Part = {
  controllers: [AgentProtocolsController, PomeloclawController],
  providers: [AttachmentLinks, Chats, Repeats, Threads, ThreadsStore],
};
