import {
  createRun,
  endsRun,
  getSession,
  getSessionContext,
  hasEnded,
  type InputPart,
  listEvents,
  type LiveEvent,
  type StoredEvent,
  searchSessions,
  textOf,
  type WhenBusy,
} from '@tenon/contracts';
import { clientFor } from '../api/credentials.ts';
import { queries, refresh } from '../api/hooks.ts';
import { type Row, toRows } from './rows.ts';

/** A session opens at its end, whatever its length. The rest is fetched as the reader scrolls up. */
const eventsPerPage = 200;
const longestLiveOutput = 20_000;
/** Markdown is parsed anew for each paint, so deltas are gathered for this long. */
const paintEveryMs = 50;

export interface ConversationView {
  /** Undefined until the first page has come. */
  rows?: Row[];
  hasEarlier: boolean;
  /** This change put rows before the others. */
  prepended: boolean;
  activeRun: string | null;
  /** What running commands have printed, by call. */
  outputs: Record<string, string>;
  connected: boolean;
  error?: unknown;
}

type Draft = Extract<Row, { type: 'assistant' }>;

/** One session as the chat shows it: stored events, the answer being written, and what was typed here. */
export class Conversation {
  view: ConversationView = {
    hasEarlier: false,
    prepended: false,
    activeRun: null,
    outputs: {},
    connected: true,
  };
  private events: StoredEvent[] = [];
  private stored?: Row[];
  private draft?: Draft;
  /** Accepted, but behind the active run and so not yet in the history. */
  private unsent: { key: string; text: string; run?: string }[] = [];
  private readonly commands: Row[] = [];
  private next = this.view;
  private loading = false;
  private timer?: number;
  private stop?: AbortController;
  private listener?: () => void;

  constructor(readonly id: string) {}

  /** Follows the session for as long as it is shown. */
  readonly subscribe = (listener: () => void): (() => void) => {
    this.listener = listener;
    this.open();
    return () => this.stop?.abort();
  };

  readonly open = (): void => {
    this.stop?.abort();
    const { signal } = (this.stop = new AbortController());
    this.change({ error: undefined });
    this.follow(signal).catch((error: unknown) => signal.aborted || this.change({ error }));
  };

  async send(input: InputPart[], when_busy: WhenBusy): Promise<void> {
    const message: (typeof this.unsent)[number] = { key: `unsent ${performance.now()}`, text: textOf(input) };
    this.unsent.push(message);
    this.change();
    try {
      const run = await clientFor(createRun).call(createRun, {
        params: { id: this.id },
        body: { input, when_busy },
      });
      message.run = run.id;
      const isOver = hasEnded(run) || this.events.some((event) => event.run_id === run.id && endsRun(event));
      this.change({ activeRun: this.next.activeRun ?? (isOver ? null : run.id) });
    } catch (error) {
      this.unsent = this.unsent.filter((other) => other !== message);
      this.change();
      throw error;
    }
  }

  /** A command's answer is not stored, so it shows until the session is left. */
  showCommand(command: string, text: string, seq: number): void {
    this.commands.push({ type: 'command', key: `command ${this.commands.length}`, seq, command, text });
    this.change();
  }

  async loadEarlier(): Promise<void> {
    if (this.loading || !this.next.hasEarlier) return;
    this.loading = true;
    try {
      const first = this.events[0];
      const earlier = await this.readPage((first?.seq ?? 1) - 1);
      // The session was opened anew meanwhile.
      if (first !== this.events[0]) return;
      this.setEvents([...earlier, ...this.events]);
      this.paint({ prepended: true });
    } catch (error) {
      this.change({ error });
    } finally {
      this.loading = false;
    }
  }

  private async follow(signal: AbortSignal): Promise<void> {
    const params = { id: this.id };
    const client = clientFor(listEvents, {
      reconnectSeconds: Infinity,
      onConnection: (connected) => this.change({ connected }),
    });
    const session = await client.call(getSession, { params, signal });
    queries.setQueryData([getSession.name, { params }], session);
    const events = await this.readPage(session.last_seq);
    signal.throwIfAborted();
    this.draft = undefined;
    this.setEvents(events);
    for (const event of events.slice(-20)) this.dropUnsent(event);
    this.next = { ...this.next, activeRun: session.active_run_id };
    this.paint();
    for await (const event of client.follow(this.id, session.last_seq, signal)) {
      if (event.seq === undefined) this.receiveLive(event);
      else this.receiveStored(event);
      this.change();
    }
  }

  private async readPage(through: number): Promise<StoredEvent[]> {
    const events: StoredEvent[] = [];
    if (through === 0) return events;
    const after = Math.max(through - eventsPerPage, 0);
    const input = { params: { id: this.id }, query: { after, limit: through - after } };
    // A page of large events comes in several parts.
    for await (const event of clientFor(listEvents).list(listEvents, input)) {
      if (event.seq <= through) events.push(event);
      if (event.seq >= through) break;
    }
    return events;
  }

  private setEvents(events: StoredEvent[]): void {
    this.events = events;
    this.stored = toRows(events);
    this.next = { ...this.next, hasEarlier: (events[0]?.seq ?? 1) > 1 };
  }

  private receiveStored(event: StoredEvent): void {
    this.setEvents([...this.events, event]);
    this.dropUnsent(event);
    if (event.type === 'message.assistant') this.draft = undefined;
    if (event.type === 'run.started') this.change({ activeRun: event.run_id });
    if (endsRun(event) && event.run_id === this.next.activeRun) {
      this.draft = undefined;
      this.change({ activeRun: null, outputs: {} });
    }
    if (endsRun(event) || event.type === 'session.rewound') refresh(getSessionContext);
    if (
      event.type === 'message.user' &&
      !this.events.some((other) => other !== event && other.type === event.type)
    )
      refresh(searchSessions);
  }

  private dropUnsent(event: StoredEvent): void {
    const arrived = event.type === 'message.user' && this.unsent.find(({ text }) => text === event.data.text);
    this.unsent = this.unsent.filter(
      (message) => message !== arrived && !(endsRun(event) && message.run === event.run_id),
    );
  }

  private receiveLive(event: LiveEvent): void {
    if (event.type === 'tool.output') {
      const { call_id, text } = event.data;
      const output = ((this.next.outputs[call_id] ?? '') + text).slice(-longestLiveOutput);
      this.change({ outputs: { ...this.next.outputs, [call_id]: output } });
    } else if (event.type === 'message.reset') {
      this.draft = undefined;
    } else if (event.type === 'message.delta' || event.type === 'reasoning.delta') {
      const { message_id: key, offset, text } = event.data;
      const blank: Draft = {
        type: 'assistant',
        key,
        seq: Infinity,
        text: '',
        reasoning: '',
        streaming: true,
      };
      const draft = this.draft?.key === key ? this.draft : blank;
      const field = event.type === 'message.delta' ? 'text' : 'reasoning';
      this.draft = { ...draft, [field]: draft[field].slice(0, offset) + text };
    }
  }

  private change(to?: Partial<ConversationView>): void {
    this.next = { ...this.next, ...to };
    this.timer ??= setTimeout(() => this.paint(), paintEveryMs);
  }

  private paint({ prepended = false } = {}): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.view = { ...this.next, prepended, rows: this.stored && this.compose(this.stored) };
    this.listener?.();
  }

  private compose(stored: Row[]): Row[] {
    const rows = [...stored, ...this.commands].sort((a, b) => a.seq - b.seq);
    const last = stored.at(-1);
    const toolIsAtWork = last?.type === 'tool' && !last.result;
    if (this.draft) rows.push(this.draft);
    else if (this.next.activeRun && !toolIsAtWork)
      rows.push({ type: 'working', key: 'working', seq: Infinity });
    return [
      ...rows,
      ...this.unsent.map(({ key, text }): Row => ({ type: 'unsent', key, seq: Infinity, text })),
    ];
  }
}

let latest: Conversation | undefined;

/** Keeps the latest, since a new session is written to just before its page opens. */
export function conversationOf(id: string): Conversation {
  if (latest?.id !== id) latest = new Conversation(id);
  return latest;
}
