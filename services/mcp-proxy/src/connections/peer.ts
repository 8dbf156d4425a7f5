import type { McpRequest, McpTarget, McpTransport } from '@tenon/contracts';
import type { Fault } from './faults.ts';

export type Result = Record<string, unknown>;

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

export interface RequestOptions {
  signal: AbortSignal;
  onprogress?: (progress: Progress) => void;
  /** The schema of the tool that is called. From revision 2026-07-28, it can ask for arguments in headers. */
  inputSchema?: Result;
}

/** A server that has been greeted, whichever transport and revision it speaks. */
export interface Peer {
  transport: McpTransport;
  protocolVersion: string | null;
  capabilities: string[];
  instructions: string;
  request(
    request: McpRequest | { method: 'tools/list'; params: Result },
    options: RequestOptions,
  ): Promise<Result>;
  close(): Promise<void>;
}

/** What a peer needs from its connection, and tells it. */
export interface PeerOwner {
  /** The latest, whose token may be newer than the peer. */
  target(): McpTarget;
  /** Ends the greeting. */
  signal: AbortSignal;
  onToolsChanged(): void;
  onLost(fault: Fault): void;
}

/** Deadlines are the connection's. The SDKs' own would not wait for a slow start, or for progress. */
export const noTimeout = { timeout: 2 ** 31 - 1 };

export const clientInfo = { name: 'tenon', version: '1' };
