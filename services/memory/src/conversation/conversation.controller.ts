import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { archiveConversations, digestMemories, indexTurns, type InputOf, type Reply } from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { MemoriesStore } from '../memories/memories.store.ts';
import type { NewMemory } from '../memories/memory-row.ts';
import { callerFor, readableInSession } from '../memories/scopes.ts';
import { Archive } from './archive.ts';
import { ConversationStore } from './conversation.store.ts';
import { digestOf } from './digest.ts';
import { expiredBefore } from './expiry.ts';

@Controller()
export class ConversationController {
  constructor(
    private readonly store: ConversationStore,
    private readonly memories: MemoriesStore,
    private readonly archive: Archive,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(indexTurns)
  async index({ tenant, config_version, turns }: InputOf<typeof indexTurns>): Reply<typeof indexTurns> {
    const { graph } = (await this.configs.at(tenant, config_version)).settings.memory;
    const memories = turns.map((turn): NewMemory => ({
      ...turn,
      id: turn.run_id.replace('run', 'mem'),
      kind: 'conversation',
      thread: turn.session_id,
      metadata: {},
    }));
    await this.memories.add(
      callerFor(tenant, 'tenant'),
      memories,
      graph.enabled ? graph.idle_seconds : undefined,
    );
  }

  @Handle(digestMemories)
  async digest({
    caller,
    owner,
    config_version = 0,
  }: InputOf<typeof digestMemories>): Reply<typeof digestMemories> {
    const config = await this.configs.at(caller.tenant, config_version);
    const { timezone, memory } = config.settings;
    const args = {
      timezone,
      conversation: memory.digest.conversation,
      expired: expiredBefore(config),
    };
    return digestOf(
      await this.store.recent(readableInSession(owner, config), args),
      memory.digest.max_characters,
    );
  }

  @Handle(archiveConversations)
  async sumUp({
    tenant,
    from,
    to,
  }: InputOf<typeof archiveConversations>): Reply<typeof archiveConversations> {
    return { archived: await this.archive.write(tenant, { from, to }) };
  }
}
