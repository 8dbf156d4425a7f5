import { setTimeout as sleep } from 'node:timers/promises';
import { type SessionEvent, splitMcpName } from '@tenon/contracts';
import { Option } from 'commander';
import type { Send } from './frames.ts';
import { dial } from './hosts.ts';

type Source = 'run' | 'tool' | 'mcp' | 'skill' | 'subagent' | 'workflow' | 'command';

/** Past this, an observer that is behind loses frames. */
const tapBytes = 1024 * 1024;

/** Says what starts and ends. No frame holds a message, or a tool's input or output. */
export class Telemetry {
  private readonly open = new Map<string, { source: Source; name: string; at: number }>();

  constructor(private readonly sinks: Send[]) {}

  follow({ type, data, session_id, run_id }: SessionEvent): void {
    if (type === 'run.started') this.start(session_id, run_id ?? '', 'run', 'agent');
    if (type === 'run.completed' || type === 'run.failed' || type === 'run.cancelled')
      this.end(session_id, run_id ?? '', type.slice('run.'.length), { usage: data.usage });
    if (type === 'tool.started') this.start(session_id, data.call_id, sourceOf(data.name), data.name);
    if (type === 'tool.completed') {
      // A call that was denied never started.
      this.start(session_id, data.call_id, sourceOf(data.name), data.name);
      this.end(session_id, data.call_id, data.status);
    }
    if (type === 'child.started') this.start(session_id, data.child_run_id, 'subagent', data.agent);
    if (type === 'child.ended') this.end(session_id, data.child_run_id, data.status, { usage: data.usage });
  }

  async during<Result extends object>(
    session: string,
    source: Source,
    name: string,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const id = crypto.randomUUID();
    let status = 'failed';
    this.start(session, id, source, name);
    try {
      const result = await work();
      status = 'status' in result ? String(result.status) : 'completed';
      return result;
    } finally {
      this.end(session, id, status);
    }
  }

  private start(session_id: string, id: string, source: Source, name: string): void {
    if (this.open.has(id)) return;
    this.open.set(id, { source, name, at: Date.now() });
    this.emit({ source, phase: 'start', name, id, session_id });
  }

  private end(session_id: string, id: string, status: string, more?: object): void {
    const started = this.open.get(id);
    if (!started) return;
    this.open.delete(id);
    const { source, name, at } = started;
    this.emit({ source, phase: 'end', name, id, session_id, status, duration_ms: Date.now() - at, ...more });
  }

  private emit(fields: object): void {
    const frame = { type: 'telemetry_event', ...fields, timestamp: new Date().toISOString() };
    for (const send of this.sinks) send(frame);
  }
}

function sourceOf(tool: string): Source {
  if (splitMcpName(tool)) return 'mcp';
  return tool === 'use_skill' ? 'skill' : 'tool';
}

export const tapOption: Option = new Option(
  '--telemetry-url <url>',
  'send observation frames to this WebSocket',
);

/** A one-way copy of the telemetry. What the observer sends is ignored, and losing it stops nothing. */
export class Tap implements AsyncDisposable {
  private readonly socket: WebSocket;
  private readonly closed: Promise<unknown>;
  private readonly early: string[] = [];
  private isClosing = false;

  constructor(url: string) {
    const socket = (this.socket = dial(url, '--telemetry-url'));
    socket.addEventListener('open', () => {
      for (const line of this.early.splice(0)) socket.send(line);
      if (this.isClosing) socket.close();
    });
    this.closed = new Promise((resolve) => socket.addEventListener('close', resolve)).then(
      () => this.isClosing || console.error(`tenon: no more telemetry goes to ${new URL(url).origin}.`),
    );
  }

  readonly send: Send = (frame) => {
    const line = `${JSON.stringify(frame)}\n`;
    const { readyState, bufferedAmount } = this.socket;
    if (readyState === WebSocket.CONNECTING && this.early.length < 1000) this.early.push(line);
    if (readyState === WebSocket.OPEN && bufferedAmount < tapBytes) this.socket.send(line);
  };

  /** Waits a second at most for the last frames to leave. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.isClosing = true;
    if (this.socket.readyState === WebSocket.OPEN) this.socket.close();
    // An observer that never answers the close would keep the process alive.
    setTimeout(() => process.exit(), 2000).unref();
    await Promise.race([this.closed, sleep(1000, undefined, { ref: false })]);
  }
}
