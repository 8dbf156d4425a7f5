import { randomUUID } from 'node:crypto';
import type { TenonClient } from '@tenon/client';
import {
  type ApprovalDecision,
  cancelRun,
  createRun,
  decideApproval,
  endsRun,
  getSessionContext,
  listCommands,
  messageOf,
  parseCommand,
  type ResponseOf,
  runCommand,
  type Session,
  type SlashCommand,
  type StoredFile,
} from '@tenon/contracts';
import { editedInput } from '../client/approver.ts';
import { upload, withFiles } from '../client/upload.ts';
import { Telemetry } from '../stream-json/telemetry.ts';
import { type Entry, idle, type Request, type Transcript, withEntries, withEvent } from './transcript.ts';
import type { Words } from './words.ts';

export interface ChatState extends Transcript {
  session: Session;
  commands: SlashCommand[];
  report?: ResponseOf<typeof getSessionContext>;
}

/** How many of a resumed session's events are shown. */
const replayed = 300;

/** A chat without its screen: it follows the session, and does what each line asks. */
export class Conversation {
  state: ChatState;
  private readonly listeners = new Set<() => void>();
  private following = new AbortController();
  private attachments: StoredFile[] = [];
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: TenonClient,
    session: Session,
    readonly words: Words,
    private readonly telemetry: Telemetry = new Telemetry([]),
  ) {
    const own = [
      { name: 'attach', usage: 'path', description: words.attach, choices: [] },
      { name: 'exit', usage: '', description: words.exit, choices: [] },
    ];
    this.state = { ...idle, entries: [], session, commands: own };
    this.follow(session);
    void this.attempt(async () =>
      this.change({ commands: [...(await client.call(listCommands)).data, ...own] }),
    );
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** Lines are done in turn, so that one typed after /new goes to the new session. Resolves to text to edit next. */
  submit(line: string): Promise<string | undefined> {
    // The answer is for the call that was on the screen, not for one that takes its place meanwhile.
    const [request] = this.state.requests;
    const done = this.queue.then(async () => {
      const command = parseCommand(line);
      try {
        if (command) await this.command(line, command);
        else if (request) return await this.answer(request, line);
        else await this.send(line);
        return undefined;
      } catch (error) {
        this.say({ type: 'error', text: messageOf(error) });
        return command ? undefined : line;
      }
    });
    this.queue = done;
    return done;
  }

  stop(): void {
    const id = this.state.run;
    if (id) void this.attempt(() => this.client.call(cancelRun, { params: { id } }));
  }

  /** Resolves once what was typed has been sent. */
  async close(): Promise<void> {
    await this.queue;
    this.following.abort();
  }

  private async send(text: string): Promise<void> {
    await this.client.call(createRun, {
      params: { id: this.state.session.id },
      body: { input: withFiles(text, this.attachments), when_busy: 'steer' },
      headers: { 'idempotency-key': randomUUID() },
    });
    this.attachments = [];
  }

  private async command(line: string, { name, argument }: { name: string; argument: string }): Promise<void> {
    this.say({ type: 'user', text: line });
    const { id, group } = this.state.session;
    if (name === 'attach') {
      const file = await upload(argument, group);
      this.attachments.push(file);
      return this.say({ type: 'notice', text: `${this.words.attached} ${file.name}` });
    }
    const { text, session } = await this.telemetry.during(id, 'command', name, () =>
      this.client.call(runCommand, { params: { id }, body: { command: line } }),
    );
    const own = name === 'help' ? [`/attach path: ${this.words.attach}`, `/exit: ${this.words.exit}`] : [];
    this.say({ type: 'notice', text: [text, ...own].join('\n') });
    if (session.id !== id) return this.follow(session);
    this.change({ session });
    this.refresh();
  }

  private async answer(request: Request, line: string): Promise<string | undefined> {
    const [, word = '', rest = ''] = /^(\S*)\s*(.*)$/s.exec(line.trim()) ?? [];
    const choice = word.toLowerCase();
    let body: ApprovalDecision;
    if (['y', 'yes'].includes(choice) && !rest) body = { decision: 'allow' };
    else if (choice === 's' && request.grant && !rest) body = { decision: 'allow_session' };
    else if (['n', 'no'].includes(choice)) body = { decision: 'deny', reason: rest || undefined };
    else if (choice === 'e' && rest) body = { decision: 'allow', input: editedInput(request, rest) };
    else if (choice === 'e')
      return `e ${request.name === 'exec' ? (request.input.command as string) : JSON.stringify(request.input)}`;
    else throw new Error(this.words.thenEnter);
    await this.client.call(decideApproval, { params: { id: request.approval_id }, body });
    return undefined;
  }

  private follow(session: Session): void {
    this.following.abort();
    const { signal } = (this.following = new AbortController());
    const after = Math.max(session.last_seq - replayed, 0);
    this.change({ ...idle, session, run: session.active_run_id, report: undefined });
    if (after > 0) this.say({ type: 'notice', text: this.words.earlier });
    this.refresh();
    void this.attempt(async () => {
      for await (const event of this.client.follow(session.id, after, signal)) {
        this.change(withEvent(this.state, event, this.words));
        if ((event.seq ?? 0) <= session.last_seq) continue;
        this.telemetry.follow(event);
        if (endsRun(event)) this.refresh();
      }
    }, signal);
  }

  private refresh(): void {
    const { signal } = this.following;
    const params = { id: this.state.session.id };
    void this.attempt(
      async () => this.change({ report: await this.client.call(getSessionContext, { params, signal }) }),
      signal,
    );
  }

  private async attempt(work: () => Promise<unknown>, signal?: AbortSignal): Promise<void> {
    await work().catch(
      (error: unknown) => signal?.aborted || this.say({ type: 'error', text: messageOf(error) }),
    );
  }

  private say(entry: Entry): void {
    this.change(withEntries(this.state, entry));
  }

  private change(changes: Partial<ChatState>): void {
    this.state = { ...this.state, ...changes };
    for (const listener of this.listeners) listener();
  }
}
