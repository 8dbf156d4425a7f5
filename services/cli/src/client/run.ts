import { fstatSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { type AgentWork, cancelRun, getRun, type SessionEvent, TenonError, truncate } from '@tenon/contracts';
import { globalOptions } from '../program.ts';
import type { Telemetry } from '../stream-json/telemetry.ts';
import { Approver } from './approver.ts';
import { connect } from './connect.ts';
import { openSession, type SessionOptions } from './open-session.ts';
import { print } from './output.ts';
import { printable } from './printable.ts';
import { withFiles, upload } from './upload.ts';

export interface RunOptions extends SessionOptions {
  file?: string[];
  goal?: string;
  constraint?: string[];
  accept?: string[];
}

/** The answer goes to stdout, and all else to stderr. */
export async function run(message: string, options: RunOptions, telemetry: Telemetry): Promise<void> {
  const input = await readMessage(message, options);
  const client = await connect();
  const session = await openSession(client, options);

  const answer = globalOptions().json ? undefined : new AnswerPrinter();
  const approver = new Approver(client);
  let runId: string | null = null;
  process.on('SIGINT', () => {
    const cancelled = runId ? client.call(cancelRun, { params: { id: runId } }) : Promise.resolve();
    void cancelled.finally(() => process.exit(130));
  });
  const { goal, constraint: constraints, accept: acceptance } = options;
  for await (const event of client.run(session.id, { input, goal, constraints, acceptance })) {
    runId = event.run_id;
    answer?.show(event);
    telemetry.follow(event);
    await approver.follow(event);
    if (event.type === 'run.failed')
      throw TenonError.from({ ...event.data.error, message: printable(event.data.error.message) });
    if (event.type === 'run.cancelled') process.exitCode = 130;
  }
  if (!answer) print(await client.call(getRun, { params: { id: runId ?? '' } }));
}

/** The message with what was piped in, and with its files, which are uploaded. */
export async function readMessage(message: string, { file = [] }: RunOptions): Promise<AgentWork['input']> {
  const input = [message, await readPiped(message === '')].filter(Boolean).join('\n\n');
  if (input.trim() === '')
    throw new TenonError('invalid_request', 'Give a message, as an argument or through a pipe.');
  return withFiles(input, await Promise.all(file.map((path) => upload(path))));
}

/** With a message given, a socket is left alone: a parent program may hold one open and never write to it. */
async function readPiped(needed: boolean): Promise<string> {
  const stdin = fstatSync(0);
  return stdin.isFIFO() || stdin.isFile() || (needed && stdin.isSocket()) ? text(process.stdin) : '';
}

/** A terminal gets the answer as it comes. A pipe gets whole messages, since a reset cannot be taken back there. */
class AnswerPrinter {
  private shown = '';

  show(event: SessionEvent): void {
    if (event.type === 'message.delta' && process.stdout.isTTY) {
      this.write(event.data.text);
    } else if (event.type === 'message.reset' && this.shown) {
      this.endLine();
      console.error('(the answer starts again)');
    } else if (event.type === 'message.assistant') {
      this.write(event.data.text.slice(this.shown.length));
      this.endLine();
    } else if (event.type === 'tool.started') {
      console.error(printable(`· ${event.data.name} ${truncate(JSON.stringify(event.data.input), 100)}`));
    }
  }

  private write(piece: string): void {
    this.shown += piece;
    process.stdout.write(process.stdout.isTTY ? printable(piece) : piece);
  }

  private endLine(): void {
    if (this.shown && !this.shown.endsWith('\n')) process.stdout.write('\n');
    this.shown = '';
  }
}
