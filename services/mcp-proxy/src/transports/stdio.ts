import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { pause } from '@tenon/runtime';
import type { Ending, RunningCommand } from '@tenon/sandbox';
import { Fault } from '../connections/faults.ts';
import { maxMessageBytes } from './guarded-fetch.ts';

/** More than is shown, so that a secret is still whole when the control plane redacts it. */
const keptOfStderr = 16_000;
const graceMs = 1000;

/** The stdio transport for a command in the sandbox. The SDK's own would spawn it outside, and signal only it. */
export class SandboxedStdio implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  onerror?: (error: Error) => void;
  /** Why the command ended, once it has. */
  fault?: Fault;
  private stderr = '';
  private finished?: Promise<void>;

  constructor(
    private readonly command: RunningCommand,
    private readonly onEnded: (fault: Fault) => void,
  ) {
    command.stderr.setEncoding('utf8').on('data', (text: string) => this.note(text));
  }

  async start(): Promise<void> {
    this.finished = this.follow();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.command.stdin?.write(serializeMessage(message));
  }

  /** A server ends by itself when its input does. The sandbox then ends every process that is left. */
  async close(): Promise<void> {
    this.command.stdin?.end();
    await Promise.race([this.command.ended, pause(graceMs)]);
    this.command.stop();
    await (this.finished ??= this.follow());
  }

  private async follow(): Promise<void> {
    const lines = new ReadBuffer({ maxBufferSize: maxMessageBytes });
    try {
      for await (const chunk of this.command.stdout) {
        lines.append(chunk as Buffer);
        // The SDK handles a notification a tick late, and would drop progress that came with the answer.
        while (this.deliver(lines)) await Promise.resolve();
      }
    } catch {
      this.note('\nTenon stopped the server, which sent a message larger than 32 MiB.\n');
      this.command.stop();
    }
    this.fault = new Fault('interrupted', explain(await this.command.ended));
    this.fault.stderr = this.stderr;
    this.onEnded(this.fault);
    this.onclose?.();
  }

  /** False once no whole line is left. Many servers print a banner among their messages. */
  private deliver(lines: ReadBuffer): boolean {
    try {
      const message = lines.readMessage();
      if (message) this.onmessage?.(message);
      return message !== null;
    } catch {
      return true;
    }
  }

  private note(text: string): void {
    this.stderr = (this.stderr + text).slice(-keptOfStderr);
  }
}

function explain({ code, message, refusals }: Ending): string {
  if (code === 127)
    return 'Its command was not found. Check it, or have the operator add its folder to TENON_SANDBOX_PATHS.';
  if (refusals.length > 0)
    return `Its command ended. ${message} ${refusals.join(' ')} List what it needs in hosts.`;
  return `Its command ended. ${message} The stderr in its status may say why.`;
}
