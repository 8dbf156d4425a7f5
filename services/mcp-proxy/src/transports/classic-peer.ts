import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ResultSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import type { McpTransport } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { isRpcError, toFault } from '../connections/faults.ts';
import { clientInfo, noTimeout, type Peer, type PeerOwner } from '../connections/peer.ts';

/** Greets a server of a revision up to 2025-11-25. */
export async function classicPeer(kind: McpTransport, transport: Transport, owner: PeerOwner): Promise<Peer> {
  const client = new Client(clientInfo);
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => owner.onToolsChanged());
  let protocolVersion: string | null = null;
  const setVersion = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (version) => {
    protocolVersion = version;
    setVersion?.(version);
  };

  // A legacy stream that never names its endpoint would hold `connect` for ever, whatever its options.
  const aborted = Promise.withResolvers<never>();
  const abort = (): void => aborted.reject(owner.signal.reason);
  owner.signal.addEventListener('abort', abort);
  try {
    owner.signal.throwIfAborted();
    await Promise.race([client.connect(transport, noTimeout), aborted.promise]);
  } catch (error) {
    await transport.close();
    throw error;
  } finally {
    owner.signal.removeEventListener('abort', abort);
  }

  const lose = (error: unknown): void => owner.onLost(toFault(error));
  client.onerror = (error) => {
    // A legacy session ends with its stream. Any other may outlive one, and a ping tells.
    if (error instanceof SseError) lose(error);
    else if (/^(SSE stream disconnected|Maximum reconnection)/.test(error.message))
      client.ping().catch((cause: unknown) => isRpcError(cause) || lose(cause));
  };
  return {
    transport: kind,
    protocolVersion,
    capabilities: Object.keys(client.getServerCapabilities() ?? {}),
    instructions: client.getInstructions() ?? '',
    // The SDK's own schemas would refuse a whole list for one tool, and structured content that is no object.
    request: (request, { signal, onprogress }) =>
      client.request(request, ResultSchema, { ...noTimeout, signal, onprogress }),
    async close() {
      client.onerror = undefined;
      if (transport instanceof StreamableHTTPClientTransport)
        await Promise.race([transport.terminateSession().catch(() => {}), pause(1000)]);
      await transport.close();
    },
  };
}
