import {
  AgentWork,
  type ApprovalDecision,
  cancelRun,
  decideApproval,
  emptyRequest,
  type InputPart,
  parseCommand,
  type PomeloclawFrame,
  type Run,
  runCommand,
  type Session,
  TenonError,
  validate,
} from '@tenon/contracts';
import { decisionByText } from '../../channels/outbound/approval-text.ts';
import { approvalsOf, RunFeed } from '../run-feed.ts';
import type { Thread } from '../threads.store.ts';
import type { Speaker } from './chats.ts';
import { type Asked, type Line, Turn } from './turn.ts';

export type Message = Extract<PomeloclawFrame, { type: 'message' }>;

/** How a message was taken, and what sends its reply, which must follow the acknowledgement. */
interface Dispatched {
  status: 'processed' | 'duplicate';
  reply?: () => Promise<void>;
}

const mostTurns = 100;

/** Installing a skill or compacting can take this long. */
const commandTimeoutMs = 300_000;

/** Does what one connection's messages ask, and keeps its open turns. */
export class Dispatcher {
  private readonly turns = new Set<Turn>();

  constructor(private readonly line: Line) {
    line.socket.onClose(() => this.turns.forEach((turn) => turn.leave()));
  }

  async dispatch(
    speaker: Speaker,
    asked: Asked,
    message: Message,
    acknowledge: (status: Dispatched['status']) => void,
  ): Promise<void> {
    if (this.turns.size >= mostTurns)
      throw new TenonError('conflict', `A connection may wait for ${mostTurns} replies at most.`);
    const turn = new Turn(this.line, asked);
    const key = message.idempotency_key ?? asked.message_id;
    const taking = parseCommand(message.text ?? '')
      ? this.command(turn, key, message)
      : this.ask(turn, key, message);
    const { status, reply } = await taking.catch((error: unknown) => {
      turn.leave();
      throw error;
    });
    acknowledge(status);
    if (!reply) return turn.leave();

    // Under a service key, a message may be of another user than the connection's.
    const { authenticator } = this.line.chats;
    const unwatch = authenticator.watch(speaker.credential, speaker.caller, (error) => turn.fail(error));
    this.turns.add(turn);
    void reply().finally(() => {
      unwatch();
      turn.leave();
      this.turns.delete(turn);
    });
  }

  /** Stops the run of one request of this connection, or else the session's active run. */
  async cancel(thread: Thread, request: string | undefined): Promise<string> {
    const { chats } = this.line;
    const { caller, name } = thread;
    const own = [...this.turns].filter(
      ({ asked }) => asked.thread.name === name && asked.thread.caller.user === caller.user,
    );
    const session = request ? undefined : await chats.threads.store.sessionOf(thread);
    const active = session && (await chats.session(caller, session)).active_run_id;
    const turn = own.find(({ asked, runId }) =>
      !request ? runId === (active ?? runId) : asked.request_id === request,
    );
    if (turn?.isCancelled) return 'already_cancelled';
    const id = turn?.runId ?? active;
    if (!id) return 'not_found';
    await chats.bus.call(cancelRun, { ...emptyRequest, caller, params: { id } });
    if (turn) turn.isCancelled = true;
    return 'accepted';
  }

  /** A repeat starts nothing. On a new connection it gets the reply again, so a client loses none. */
  private async ask(turn: Turn, key: string, message: Message): Promise<Dispatched> {
    const { chats } = this.line;
    const { thread } = turn.asked;
    const work = validate(AgentWork, { input: inputOf(message) }, 'message');
    const fields = chats.sessionFields(thread, message.session_title ?? message.text ?? undefined);
    const request = await chats.threads.request(thread, key, work, fields);
    const feed = new RunFeed(turn.visit, request.session_id);
    const { run, created } = await feed.accept(request);
    const isFollowed = this.turns.values().some(({ runId }) => runId === run.id);
    turn.runId = run.id;
    const reply = (): Promise<void> => turn.relay(feed, request.session_id);
    return { status: created ? 'processed' : 'duplicate', reply: isFollowed ? undefined : reply };
  }

  private async command(turn: Turn, key: string, message: Message): Promise<Dispatched> {
    const { chats } = this.line;
    const { thread } = turn.asked;
    const { caller } = thread;
    const { repeats, store } = chats.threads;
    const { id } = await chats.threads.open(thread, chats.sessionFields(thread, message.session_title));
    const command = (message.text ?? '').trim();
    const current = await chats.session(caller, id);
    const run = current.active_run_id ? await chats.streams.read(caller, current.active_run_id) : undefined;
    const decision = decisionByText(command, run ? await approvalsOf(turn.visit, run) : []);
    if (run && typeof decision === 'object') {
      const marked = await repeats.mark(thread, key, [decision.id]);
      if (marked && !marked.includes(decision.id)) return { status: 'duplicate' };
      return { status: 'processed', reply: await this.decide(turn, current, run, decision) };
    }

    if (await repeats.mark(thread, key, [])) return { status: 'duplicate' };
    if (typeof decision === 'string') return { status: 'processed', reply: () => turn.say(decision, id) };
    try {
      const body = validate(runCommand.body, { command }, 'text');
      const request = { ...emptyRequest, caller, params: { id }, body };
      const { text, session } = await chats.bus.call(runCommand, request, { timeoutMs: commandTimeoutMs });
      if (session.id !== id) await store.continueIn(thread, session.id);
      return { status: 'processed', reply: () => turn.say(text, session.id) };
    } catch (error) {
      await repeats.forget(thread, key);
      throw error;
    }
  }

  /** The rest of the run is the reply to the message that decides. */
  private async decide(
    turn: Turn,
    session: Session,
    run: Run,
    decision: { id: string; body: ApprovalDecision },
  ): Promise<Dispatched['reply']> {
    const { caller, bus } = turn.visit;
    const earlier = [...this.turns].filter(({ runId }) => runId === run.id);
    const deciding = bus.call(decideApproval, {
      ...emptyRequest,
      caller,
      params: { id: decision.id },
      body: decision.body,
    });
    // Held until the decision stands, or both turns would send what comes next.
    for (const other of earlier) other.yieldTo(deciding);
    await deciding;
    turn.runId = run.id;
    const feed = new RunFeed(turn.visit, session.id);
    await feed.resume(run.id, session.last_seq);
    return () => turn.relay(feed, session.id);
  }
}

function inputOf({ text, skills, attachments }: Message): InputPart[] {
  const words = [text, skills?.length && `[Use these skills: ${skills.join(', ')}]`]
    .filter(Boolean)
    .join('\n\n');
  const files = (attachments ?? []).map(({ upload_id }): InputPart => ({ type: 'file', file_id: upload_id }));
  return words ? [{ type: 'text', text: words }, ...files] : files;
}
