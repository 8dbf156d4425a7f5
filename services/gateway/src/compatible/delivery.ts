import { newId, noUsage, type RelayChunk, type Usage } from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import type { FastifyReply } from 'fastify';
import { EventStream, heartbeatMs, type ServerSentEvent } from '../http/event-stream.ts';
import { type Answer, BlockStream, callNamer, type NameCall, toChoice } from './blocks.ts';
import type { Dialect, Extension, Head, Outcome, Question, StreamWriter } from './dialect.ts';

export interface Result {
  answers: Answer[];
  usage: Usage;
  tenon: Extension;
}

/**
 * One answer on its way to a client, whole or as a stream. A stream opens with its first output, so that an
 * early failure has an HTTP status, or else before a proxy would drop it as idle.
 */
export class Delivery {
  readonly head: Head;
  private readonly nameCall: NameCall;
  private readonly events: EventStream;
  private readonly choices: BlockStream[] = [];
  private readonly patience?: NodeJS.Timeout;
  private writer?: StreamWriter;
  private readonly queued: ServerSentEvent[] = [];
  private clientIsBehind = false;

  constructor(
    private readonly question: Question,
    private readonly dialect: Dialect,
    private readonly reply: FastifyReply,
  ) {
    const created = Math.floor(Date.now() / 1000);
    this.head = { id: newId('gen'), model: question.model, created, tokens: noUsage };
    this.nameCall = callNamer(question.prompt.messages);
    this.events = new EventStream(reply);
    if (question.stream) this.patience = setTimeout(() => this.add([]), heartbeatMs);
  }

  add(chunks: RelayChunk[], choice: number = 0): void {
    const [first] = chunks;
    if (first?.type === 'start') Object.assign(this.head, { model: first.model, tokens: first.tokens });
    const blocks = this.blocksOf(choice);
    for (const chunk of chunks) this.queued.push(...blocks.add(chunk));
    this.flush();
  }

  /** Returns the body to send, unless it has been streamed. */
  finish({ answers, usage, tenon }: Result): Record<string, unknown> | undefined {
    const choices = answers.map((answer, index) => {
      if (!this.question.stream) return toChoice(answer, this.nameCall);
      const { events, choice } = this.blocksOf(index).finish(answer);
      this.queued.push(...events);
      return choice;
    }) as Outcome['choices'];
    if (!this.question.stream) return this.dialect.whole(this.head, { choices, usage, tenon });
    this.end(this.open().end({ choices, usage, tenon }));
    return undefined;
  }

  /** Ends an open stream with the error. Before that, throws it. */
  fail(error: unknown): undefined {
    clearTimeout(this.patience);
    if (!this.writer) throw error;
    this.end(this.writer.fail(toFailure(error), this.reply.request.id));
    return undefined;
  }

  private open(): StreamWriter {
    if (this.writer) return this.writer;
    clearTimeout(this.patience);
    this.writer = this.dialect.stream(this.head);
    this.queued.push(...this.writer.start());
    return this.writer;
  }

  private blocksOf(choice: number): BlockStream {
    return (this.choices[choice] ??= new BlockStream(this.open(), choice, this.nameCall));
  }

  /** A provider cannot be asked to wait, so a slow client's events wait here. The output cap bounds them. */
  private flush(): void {
    if (this.clientIsBehind || this.queued.length === 0) return;
    const caughtUp = this.events.write(this.queued.splice(0));
    this.clientIsBehind = caughtUp !== undefined;
    void caughtUp?.then(() => {
      this.clientIsBehind = false;
      this.flush();
    });
  }

  private end(last: ServerSentEvent[]): void {
    void this.events.write(this.queued.splice(0).concat(last));
    this.events.end();
  }
}
