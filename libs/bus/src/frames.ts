import { TenonError } from '@tenon/contracts';
import type { Msg } from 'nats';

/** Room for the head beside a piece of the body. */
const headBytes = 1024;
const maxBodyBytes = 128 * 1024 * 1024;

export interface Head {
  kind: 'call' | 'chunk' | 'result' | 'error' | 'alive' | 'cancel' | 'message';
  /** The call that the frame belongs to, or the sender of a message. */
  id: string;
  /** Counts a call's frames from the server, so that a lost one is noticed. */
  n?: number;
  name?: string;
  trace?: string;
  /** A body larger than NATS carries is sent as `pieces` messages; this is number `piece`. */
  piece?: number;
  pieces?: number;
}

export interface Frame {
  head: Head;
  body: unknown;
  subject: string;
  reply?: string;
}

interface Assembly {
  first: Omit<Frame, 'body'>;
  pieces: Buffer[];
  bytes: number;
  startedAt: number;
}

/** Puts split bodies together again. */
export class FrameReader {
  private readonly assemblies = new Map<string, Assembly>();

  /** `senders` is how many may be in the middle of a body at once. */
  constructor(private readonly senders: number = 1000) {}

  /** Returns a frame once it is whole. A frame that lost a piece is dropped. */
  read({ data, subject, reply }: Msg): Frame | undefined {
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    const split = bytes.indexOf('\n');
    const head = JSON.parse(bytes.toString('utf8', 0, split)) as Head;
    const body = bytes.subarray(split + 1);
    if (!head.pieces) return { head, subject, reply, body: JSON.parse(body.toString()) };

    if (head.piece === 0) {
      this.makeRoom();
      this.assemblies.set(head.id, {
        first: { head, subject, reply },
        pieces: [],
        bytes: 0,
        startedAt: Date.now(),
      });
    }
    const assembly = this.assemblies.get(head.id);
    if (!assembly || assembly.pieces.length !== head.piece || assembly.bytes > maxBodyBytes) return undefined;
    assembly.pieces.push(body);
    assembly.bytes += body.length;
    if (assembly.pieces.length < head.pieces) return undefined;
    this.assemblies.delete(head.id);
    return { ...assembly.first, body: JSON.parse(Buffer.concat(assembly.pieces).toString()) };
  }

  private makeRoom(): void {
    for (const [id, { startedAt }] of this.assemblies) {
      if (Date.now() - startedAt > 30_000 || this.assemblies.size >= this.senders) this.assemblies.delete(id);
    }
  }
}

/** A frame as one NATS payload, or as several if it is too large for one. */
export function encodeFrame(head: Head, body: unknown, maxPayload: number): Buffer[] {
  const text = JSON.stringify(body ?? null);
  const room = maxPayload - headBytes;
  if (text.length * 3 <= room) return [Buffer.from(`${JSON.stringify(head)}\n${text}`)];

  const bytes = Buffer.from(text);
  if (bytes.length > maxBodyBytes) {
    throw new TenonError(
      'too_large',
      `${bytes.length} bytes are more than one message between services may hold.`,
    );
  }
  const pieces = Math.ceil(bytes.length / room);
  return Array.from({ length: pieces }, (_, piece) =>
    Buffer.concat([
      Buffer.from(`${JSON.stringify({ ...head, piece, pieces })}\n`),
      bytes.subarray(piece * room, (piece + 1) * room),
    ]),
  );
}
