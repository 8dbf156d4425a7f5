import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type Caller, cancelRun, emptyRequest, getSession, parseCommand, runCommand } from '@tenon/contracts';
import type { Channel } from '../lines.ts';
import { ConversationsStore } from './conversations.store.ts';
import { Decisions } from './decisions.ts';
import { type Turn, TurnsStore } from './turns.store.ts';

/** Installing a skill or compacting can take this long. */
const timeoutMs = 300_000;

const ownHelp = `/stop: Stop the answer that is being worked on
/approve [#CODE] [session]: Allow the call that waits
/deny [#CODE] [reason]: Refuse it`;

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
  async answer(
    channel: Channel,
    turn: Turn,
    caller: Caller,
    session: string,
    text: string,
  ): Promise<string | undefined> {
    const { conversation, commanded } = turn.progress;
    const command = parseCommand(text);
    if (!conversation || !command) return undefined;
    // A command has no idempotency key, and a second /rewind or /approve would not be the same as the first.
    if (commanded)
      return 'That command was interrupted. See whether it took effect before you send it again.';
    await this.turns.note(turn, { commanded: true });
    const decided = await this.decisions.byText(channel, caller, session, text);
    if (decided) return decided;
    if (command.name === 'stop') return this.stop(caller, session);
    if (command.name === 'new' && ![channel.spec.agent, ''].includes(command.argument))
      return `This channel has one agent, ${channel.spec.agent}. /new starts afresh with it.`;

    const request = { ...emptyRequest, caller, params: { id: session }, body: { command: text } };
    const result = await this.bus.call(runCommand, request, { timeoutMs });
    await this.conversations.continueIn(caller.tenant, conversation, result.session.id);
    const said = command.name === 'help' ? `${result.text}\n${ownHelp}` : result.text;
    return said.includes('\n') ? `\`\`\`\n${said.replaceAll('```', "'''")}\n\`\`\`` : said;
  }

  private async stop(caller: Caller, session: string): Promise<string> {
    const { active_run_id: id } = await this.bus.call(getSession, {
      ...emptyRequest,
      caller,
      params: { id: session },
    });
    if (!id) return 'Nothing is running.';
    await this.bus.call(cancelRun, { ...emptyRequest, caller, params: { id } });
    // The run's own reply says that it has stopped.
    return '';
  }
}
