import type { Readable, Writable } from 'node:stream';
import type { Mount } from './backend.ts';
import type { NetworkGrant } from './proxy.ts';

/** What a sandbox is set up with, before its command is known. */
export interface Layout {
  /** The first is the working folder. With none, that is the private temporary folder. */
  mounts?: Mount[];
  /** Read-only files, by their path under HOME. */
  files?: Record<string, string>;
  network?: NetworkGrant;
  /** Gives it stdin, and keeps stderr apart. Otherwise it reads nothing, and all its output is on stdout. */
  interactive?: boolean;
}

export interface Command extends Layout {
  /** The program, looked for on the sandbox's PATH, and its arguments. */
  argv: string[];
  /** A value that starts with `~/` is a path under HOME. A mount stands for the path at which it appears. */
  env?: Record<string, string | Mount>;
  timeoutMs?: number;
  /** The size of its mounts is then not watched. When `full`, no file can be written to, though files can be removed. */
  disk?: 'full' | 'unmetered';
  /** When it ends, a fresh sandbox with the same layout is set up for the next. */
  expectAnother?: boolean;
  signal?: AbortSignal;
}

/** `failed` means that the sandbox itself did; its stderr says why. */
export type StopReason = 'stopped' | 'time' | 'memory' | 'processes' | 'output' | 'disk' | 'failed';

export interface Ending {
  reason: 'exit' | StopReason;
  /** For `exit`. A signal counts as 128 plus its number, as in a shell. */
  code?: number;
  /** Why it ended, for a person or a model. */
  message: string;
  /** What the proxy refused it, and why. */
  refusals: string[];
}

export interface RunningCommand {
  /** Only if it is interactive. */
  stdin: Writable | null;
  /** Both must be read, or the command blocks. */
  stdout: Readable;
  stderr: Readable;
  /** Never rejects. Once it resolves, no process of the command is left. */
  ended: Promise<Ending>;
  stop(this: void, reason?: StopReason): void;
}
