import { Controller } from '@nestjs/common';
import { Bus, type CallContext, Handle } from '@tenon/bus';
import {
  getSession,
  type InputOf,
  listCommands,
  type OutputOf,
  parseCommand,
  type Reply,
  runCommand,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { onClosed } from '../http/event-stream.ts';
import { type Exchange, Respond } from '../http/respond.ts';
import { RunStreams } from '../runs/run-streams.ts';
import { catalogue, describeCommands } from './catalogue.ts';
import { callRoute, refuse } from './command.ts';

@Controller()
export class CommandsController {
  constructor(
    private readonly bus: Bus,
    private readonly configs: ConfigsStore,
    private readonly streams: RunStreams,
  ) {}

  @Handle(listCommands)
  list(): OutputOf<typeof listCommands> {
    return { data: describeCommands(), next_cursor: null };
  }

  /** Answered at the edge, since a compaction can outlast a call over the bus. */
  @Respond(runCommand)
  respond(input: InputOf<typeof runCommand>, { reply }: Exchange): Reply<typeof runCommand> {
    const gone = new AbortController();
    onClosed(reply, () => gone.abort(new TenonError('cancelled', 'The client has gone.')));
    return this.run(input, { signal: gone.signal });
  }

  @Handle(runCommand)
  async run(
    { caller, params, body }: InputOf<typeof runCommand>,
    { signal }: Pick<CallContext, 'signal'>,
  ): Reply<typeof runCommand> {
    const { bus, streams } = this;
    const session = await callRoute({ bus, caller, signal }, getSession, { params });
    const { name, argument } =
      parseCommand(body.command) ?? refuse('command: expected a slash and a name, such as /help.');
    const command = catalogue.get(name) ?? refuse(`There is no command /${name}. /help lists them.`);
    if (argument && !command.usage && !command.choices?.includes(argument))
      refuse(`/${name} takes ${command.choices ? `one of ${command.choices.join(', ')}` : 'no argument'}.`);

    const config = await this.configs.latest(caller.tenant);
    const outcome = await command.run({ caller, session, argument, config, bus, streams, signal });
    return { command: name, session, ...outcome };
  }
}
