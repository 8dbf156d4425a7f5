import { once } from 'node:events';
import { Readable } from 'node:stream';
import { TenonError } from '@tenon/contracts';
import { linesOf } from '../files/lines.ts';
import type { Send } from './frames.ts';

/** The program that drives the agent. */
export interface Host {
  send: Send;
  /** Missing if it only reads. */
  lines?: AsyncIterable<string>;
  /** Whether the end of its lines ends the work too, since nobody is left to read the answers. */
  leavesAtEnd: boolean;
}

export function stdioHost(writes: boolean): Host {
  return {
    send: (frame) => process.stdout.write(`${JSON.stringify(frame)}\n`),
    lines: writes ? linesOf(process.stdin) : undefined,
    leavesAtEnd: false,
  };
}

export async function socketHost(url: string): Promise<Host> {
  const socket = dial(url, '--sdk-url');
  const lines = new Readable({ objectMode: true, read() {} });
  socket.addEventListener('message', ({ data }: { data: string | ArrayBuffer }) => {
    const text = typeof data === 'string' ? data : new TextDecoder().decode(data);
    for (const line of text.split('\n')) lines.push(line);
  });
  socket.addEventListener('close', () => lines.push(null));
  await Promise.race([once(socket, 'open'), once(socket, 'error')]);
  if (socket.readyState !== WebSocket.OPEN)
    throw new TenonError('unavailable', `--sdk-url: cannot open a WebSocket to ${new URL(url).origin}.`);
  return { send: (frame) => socket.send(`${JSON.stringify(frame)}\n`), lines, leavesAtEnd: true };
}

export function dial(url: string, option: string): WebSocket {
  const parsed = URL.parse(url);
  if (!parsed || !/^wss?:$/.test(parsed.protocol) || url.includes('#'))
    throw new TenonError('invalid_request', `${option}: expected a ws:// or wss:// URL without a fragment.`);
  return Object.assign(new WebSocket(url), { binaryType: 'arraybuffer' });
}
