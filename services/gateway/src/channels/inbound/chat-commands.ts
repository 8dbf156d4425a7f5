import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type Caller, parseCommand, runCommand } from '@tenon/contracts';
import type { Channel } from '../lines.ts';
import { ConversationsStore } from './conversations.store.ts';
import { Decisions } from './decisions.ts';
import { nothing } from './speaker.ts';
import { type Turn, TurnsStore } from './turns.store.ts';

/** Installing a skill or compacting can take this long. */
const timeoutMs = 300_000;

/** Messages that are for Tenon and not for the agent. */
@Injectable()
export class ChatCommands {
  constructor(
    private readonly decisions: Decisions,
    private readonly conversations: ConversationsStore,
    private readonly turns: TurnsStore,
    private readonly bus: Bus,
  ) {}

  /** Undefined if the text is no command. */
  async answer(channel: Channel, turn: Turn, caller: Caller, session: string, text: string): Promise<string | undefined> {
    const { conversation, commanded } = turn.progress;
    if (!conversation || !parseCommand(text)) return undefined;
    // A command has no idempotency key, and a second /undo or /approve would not be the same as the first.
    if (commanded) return 'That command was interrupted. See whether it took effect before you send it again.';
    await this.turns.note(turn, { commanded: true });
    const decided = await this.decisions.byText(channel, caller, session, text);
    if (decided) return decided;

    const request = { ...nothing, caller, params: { id: session }, body: { command: text } };
    const result = await this.bus.call(runCommand, request, { timeoutMs });
    await this.conversations.continueIn(caller.tenant, conversation, result.session.id);
    return result.text.includes('\n') ? `\`\`\`\n${result.text.replaceAll('```', "'''")}\n\`\`\`` : result.text;
  }
}
