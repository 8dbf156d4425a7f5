import type { TenonClient } from '@tenon/client';
import {
  agents,
  type AgentWork,
  type CommandResult,
  type Failure,
  getSession,
  getSessionContext,
  listAgentTools,
  listCommands,
  messageOf,
  parseCommand,
  readJson,
  runCommand,
  RunInput,
  type Session,
  TenonError,
  textOf,
  toParts,
  updateSession,
  validate,
  workflows,
} from '@tenon/contracts';
import { type Frame, HostFrame } from './frames.ts';
import type { Host } from './hosts.ts';
import { Messages } from './messages.ts';
import { Permissions } from './permissions.ts';
import type { Telemetry } from './telemetry.ts';
import { type Outcome, resultOf, runAgent, runWorkflow, type TurnContext } from './turns.ts';

function failureOf(error: unknown): Failure {
  return error instanceof TenonError ? error.toJSON() : { code: 'internal', message: messageOf(error) };
}

/** One session, driven by a host. Messages, commands and workflows are done in turn, and control frames at once. */
export class Bridge {
  readonly permissions: Permissions;
  /** Of the last message. */
  outcome?: Outcome;
  private queue: Promise<void> = Promise.resolve();
  private current?: AbortController;
  private isOver = false;

  constructor(
    private readonly client: TenonClient,
    private sessionId: string,
    private readonly host: Host,
    private readonly telemetry: Telemetry,
    private readonly partial: boolean,
  ) {
    this.permissions = new Permissions(client, this.send, host.lines !== undefined);
  }

  /** Resolves once the host's input has ended and the work with it. */
  async serve(): Promise<void> {
    for await (const line of this.host.lines ?? []) {
      if (line.trim() === '') continue;
      await this.receive(line).catch((error: unknown) =>
        this.send({ type: 'system', subtype: 'error', error: failureOf(error) }),
      );
    }
    if (this.host.leavesAtEnd) return this.stop();
    await this.permissions.hostIsSilent();
    await this.queue;
  }

  /** Cancels the work under way, and drops what is queued. */
  stop(): Promise<void> {
    this.isOver = true;
    this.current?.abort();
    return this.queue;
  }

  /** Every message gets a `result`, also one that is refused. */
  ask(content: unknown): void {
    this.enqueue(async (context) => {
      const started = Date.now();
      let messages: Messages | undefined;
      try {
        const input = validate(RunInput, content, 'message');
        const { session, model } = await this.announce();
        messages = new Messages(this.send, model, this.partial);
        this.outcome = await this.answer(context, session, input, messages);
      } catch (error) {
        this.outcome = { status: 'failed', error: failureOf(error), output: null };
      }
      this.send({
        ...resultOf(this.outcome),
        duration_ms: Date.now() - started,
        num_turns: messages?.count ?? 0,
        stop_reason: messages?.stopReason ?? null,
        permission_denials: this.permissions.denials.splice(0),
      });
    });
  }

  /** Tells the host of the session, before any message. */
  async announce(): Promise<{ session: Session; model: string }> {
    const params = { id: this.sessionId };
    const session = await this.client.call(getSession, { params });
    const ofAgent = { params: { name: session.agent } };
    const [agent, { data: tools }, { data: commands }, flows, context] = await Promise.all([
      this.client.call(agents.get, ofAgent),
      this.client.call(listAgentTools, ofAgent),
      this.client.call(listCommands),
      Array.fromAsync(this.client.list(workflows.list)),
      this.client.call(getSessionContext, { params }),
    ]);
    const model = context.model ?? '';
    const mode = session.permissions.mode ?? agent.permissions.mode;
    const servers = new Set(tools.flatMap(({ server }) => server ?? []));
    this.send({
      type: 'system',
      subtype: 'init',
      cwd: '/workspace',
      agent: session.agent,
      model,
      tools: tools.map(({ name }) => name),
      mcp_servers: [...servers].map((name) => ({ name, status: 'connected' })),
      permissionMode: this.permissions.nameOf(mode),
      slash_commands: commands.map(({ name }) => name),
      workflows: flows.map(({ name }) => name),
    });
    return { session, model };
  }

  private readonly send = (frame: Frame): void => {
    const isControl = frame.type.startsWith('control_');
    this.host.send(isControl ? frame : { ...frame, session_id: this.sessionId, uuid: crypto.randomUUID() });
  };

  private async receive(line: string): Promise<void> {
    const frame = validate(HostFrame, readJson(Buffer.from(line), 'The frame'), 'frame');
    if (frame.type === 'user') {
      const { content } = frame.message;
      this.ask(
        typeof content === 'string'
          ? content
          : content.map((block) => (block.type === 'text' ? block : { ...block.source, type: 'image' })),
      );
    } else if (frame.type === 'command') {
      this.report(frame, async () => {
        const { command, text, data } = await this.command(frame.command);
        return { command, text, data, is_error: false };
      });
    } else if (frame.type === 'workflow') {
      this.report(frame, async (context) => {
        const { name } = frame;
        const run = await this.telemetry.during(this.sessionId, 'workflow', name, () =>
          runWorkflow(context, frame),
        );
        const { id: workflow_run_id, status, output, error, steps } = run;
        return { name, workflow_run_id, status, output, error, steps, is_error: status !== 'completed' };
      });
    } else if (frame.type === 'control_request') {
      const response = await this.control(frame.request).then(
        (said) => ({ subtype: 'success', response: said }),
        (error: unknown) => ({ subtype: 'error', error: messageOf(error) }),
      );
      this.send({ type: 'control_response', response: { ...response, request_id: frame.request_id } });
    } else if (frame.type === 'control_response') {
      await this.decide(frame.response);
    }
  }

  private async control({
    subtype,
    mode = '',
    model,
  }: HostFrame<'control_request'>['request']): Promise<object> {
    switch (subtype) {
      case 'initialize': {
        const { data } = await this.client.call(listCommands);
        return {
          commands: data.map(({ name, description, usage }) => ({ name, description, argumentHint: usage })),
        };
      }
      case 'interrupt':
        this.current?.abort();
        return {};
      case 'set_permission_mode':
        await this.permissions.setMode(this.sessionId, mode);
        return { mode };
      case 'set_model':
        await this.client.call(updateSession, {
          params: { id: this.sessionId },
          body: { model: model ?? null },
        });
        return {};
      default:
        throw new TenonError('invalid_request', `The control request "${subtype}" is not supported.`);
    }
  }

  /** A host that could not ask its user has not allowed the call. */
  private async decide(response: HostFrame<'control_response'>['response']): Promise<void> {
    const permission =
      response.subtype === 'success'
        ? response.response
        : ({ behavior: 'deny', message: response.error } as const);
    if ('interrupt' in permission && permission.interrupt) this.current?.abort();
    await this.permissions.answer(response.request_id, permission);
  }

  private async answer(
    context: TurnContext,
    session: Session,
    input: AgentWork['input'],
    messages: Messages,
  ): Promise<Outcome> {
    const parts = toParts(input);
    const text = parts.every(({ type }) => type === 'text') ? textOf(parts) : '';
    if (!parseCommand(text)) return runAgent(context, session, input, messages);
    return { status: 'completed', error: null, output: (await this.command(text)).text };
  }

  private async command(typed: string): Promise<CommandResult> {
    const command = typed.trim().replace(/^\/?/, '/');
    const id = this.sessionId;
    const result = await this.telemetry.during(id, 'command', parseCommand(command)?.name ?? '', () =>
      this.client.call(runCommand, { params: { id }, body: { command } }),
    );
    this.sessionId = result.session.id;
    return result;
  }

  private report(
    { type, request_id }: HostFrame<'command' | 'workflow'>,
    work: (context: TurnContext) => Promise<object>,
  ): void {
    this.enqueue(async (context) => {
      const fields = await work(context).catch((error: unknown) => ({
        is_error: true,
        error: failureOf(error),
      }));
      this.send({ type: `${type}_result`, request_id, ...fields });
    });
  }

  private enqueue(work: (context: TurnContext) => Promise<void>): void {
    this.queue = this.queue.then(async () => {
      if (this.isOver) return;
      const { client, permissions, telemetry } = this;
      this.current = new AbortController();
      await work({ client, permissions, telemetry, signal: this.current.signal });
      this.current = undefined;
    });
  }
}
