import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { McpRemote } from '@tenon/contracts';
import type { Egress } from '@tenon/egress';
import { HttpRefusal, isRpcError, toFault } from '../connections/faults.ts';
import type { Peer, PeerOwner } from '../connections/peer.ts';
import { classicPeer } from './classic-peer.ts';
import type { Commands } from './commands.ts';
import { guardedFetch } from './guarded-fetch.ts';
import { SandboxedStdio } from './stdio.ts';

export interface Dialling extends PeerOwner {
  egress: Egress;
  commands: Commands;
}

type Way = () => Promise<Peer>;

/** Finds the transport and the revision that a server speaks, and greets it. */
export async function dial(dialling: Dialling): Promise<Peer> {
  const { server } = dialling.target();
  const errors: unknown[] = [];
  for (const way of 'url' in server ? remoteWays(server, dialling) : localWays(dialling)) {
    try {
      return await way();
    } catch (error) {
      if (toFault(error).challenge) throw error;
      errors.push(error);
      if (dialling.signal.aborted || !speaksOtherwise(errors[0])) break;
    }
  }
  throw errors[0];
}

/** The server is there, and did not understand. */
function speaksOtherwise(error: unknown): boolean {
  return isRpcError(error) || (error instanceof HttpRefusal && [400, 404, 405, 406].includes(error.status));
}

function remoteWays({ url: address, type }: McpRemote, dialling: Dialling): Way[] {
  const url = new URL(address);
  const fetchThatRefuses = guardedFetch.bind(null, dialling.egress, () => dialling.target());

  const http: Way = () => {
    const fetch = fetchThatRefuses((_status, method) => method === 'POST');
    return classicPeer('http', new StreamableHTTPClientTransport(url, { fetch }), dialling);
  };
  const successor: Way = async () => {
    // In this revision, a 400 or 404 carries a JSON-RPC error for the SDK to read.
    const fetch = fetchThatRefuses((status) => status !== 400 && status !== 404);
    return (await import('./successor-peer.ts')).successorPeer({ url, fetch }, dialling);
  };
  const sse: Way = () => {
    // EventSource keeps only the text of an error.
    let cause: unknown;
    const refusing = fetchThatRefuses(() => true);
    const fetch: typeof refusing = (...args) =>
      refusing(...args).catch((error) => Promise.reject((cause = error)));
    return classicPeer('sse', new SSEClientTransport(url, { fetch }), dialling).catch((error: unknown) =>
      Promise.reject(cause ?? error),
    );
  };

  if (type) return type === 'sse' ? [sse] : [http, successor];
  return /\/sse\/?$/.test(url.pathname) ? [sse, http, successor] : [http, successor, sse];
}

function localWays(dialling: Dialling): Way[] {
  const through =
    (greet: (transport: SandboxedStdio) => Promise<Peer>): Way =>
    async () => {
      const command = await dialling.commands.start(dialling.target());
      const transport = new SandboxedStdio(command, (fault) => dialling.onLost(fault));
      // The SDK knows only that the connection closed.
      const withCause = (error: unknown): never => {
        throw isRpcError(error) ? error : (transport.fault ?? error);
      };
      const peer = await greet(transport).catch(withCause);
      return { ...peer, request: (...args) => peer.request(...args).catch(withCause) };
    };
  return [
    through((transport) => classicPeer('stdio', transport, dialling)),
    through(async (transport) => (await import('./successor-peer.ts')).successorPeer(transport, dialling)),
  ];
}
