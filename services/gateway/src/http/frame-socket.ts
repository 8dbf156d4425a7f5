import { errorStatus, type Failure, TenonError } from '@tenon/contracts';
import type { WebSocket } from 'ws';
import { heartbeatMs, stalledClientMs } from './event-stream.ts';

const signInMs = 10_000;
const congestedBytes = 64 * 1024;

export interface FrameHandler {
  /** Must not reject. */
  receive(bytes: Buffer): Promise<void>;
  /** Tells the client why, and closes. */
  refuse(error: TenonError): void;
}

/** A WebSocket of JSON frames. They are handled one at a time, and a client that stops reading is dropped. */
export class FrameSocket<Frame extends object> {
  private readonly cleanUps: (() => void)[] = [];
  private handling: Promise<void> = Promise.resolve();
  private backlog = 0;
  private unansweredPings = 0;
  private signInDeadline?: NodeJS.Timeout;

  constructor(private readonly socket: WebSocket) {}

  /** No frame is handled before `first` has settled. */
  serve(handler: FrameHandler, first?: Promise<void>): void {
    const { socket } = this;
    if (first) this.handling = first;
    const refuse = (): void =>
      this.signInDeadline &&
      handler.refuse(new TenonError('unauthenticated', 'No key came within ten seconds.'));
    // A key that came in time gets its own answer, however slow Postgres is: a client does not retry a 4401.
    this.signInDeadline = setTimeout(() => void this.handling.then(refuse), signInMs);
    const heartbeat = setInterval(() => this.ping(), heartbeatMs);
    socket.on('pong', () => (this.unansweredPings = 0));
    socket.on('message', (bytes: Buffer) => {
      if (++this.backlog > 16) socket.pause();
      this.handling = this.handling.then(async () => {
        await handler.receive(bytes);
        if (--this.backlog === 0) socket.resume();
      });
    });
    socket.on('close', () => {
      clearTimeout(this.signInDeadline);
      clearInterval(heartbeat);
      // After the frames that came before the close: those may still add clean-ups.
      void this.handling.then(() => this.cleanUps.forEach((cleanUp) => cleanUp()));
    });
  }

  signedIn(): void {
    clearTimeout(this.signInDeadline);
    this.signInDeadline = undefined;
  }

  onClose(cleanUp: () => void): void {
    this.cleanUps.push(cleanUp);
  }

  /** Returns a promise while the client is behind. */
  send(frames: Frame[]): Promise<void> | undefined {
    const sent = frames.map(
      (frame) => new Promise((resolve) => this.socket.send(JSON.stringify(frame), resolve)),
    );
    if (this.socket.bufferedAmount < congestedBytes) return undefined;
    const stalled = setTimeout(() => this.socket.terminate(), stalledClientMs);
    return Promise.all(sent).then(() => clearTimeout(stalled));
  }

  /** Resolves once the frame is written, and rejects if it cannot be. */
  write(frame: Frame): Promise<void> {
    return new Promise((resolve, reject) => {
      this.socket.send(JSON.stringify(frame), (error) => (error ? reject(error) : resolve()));
    });
  }

  /** The close code is 4000 plus the error's HTTP status. */
  close({ code }: Pick<Failure, 'code'>): void {
    this.socket.close(4000 + errorStatus[code], code);
  }

  /** The kernel's buffers hide a client that is sent little and reads none of it. Its missing pongs do not. */
  private ping(): void {
    if (this.socket.isPaused) this.unansweredPings = 0;
    if (this.unansweredPings++ * heartbeatMs >= stalledClientMs) this.socket.terminate();
    else this.socket.ping();
  }
}
