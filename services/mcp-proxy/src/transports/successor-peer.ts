import {
  Client,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import { clientInfo, noTimeout, type Peer, type PeerOwner } from '../connections/peer.ts';
import type { Fetch } from './guarded-fetch.ts';

const revision = '2026-07-28';
const AnyResult = z.looseObject({});

/** Greets a server that speaks only revision 2026-07-28. No other file knows the successor SDK. */
export async function successorPeer(
  way: { url: URL; fetch: Fetch } | Transport,
  owner: PeerOwner,
): Promise<Peer> {
  const transport = 'url' in way ? new StreamableHTTPClientTransport(way.url, { fetch: way.fetch }) : way;
  const client = new Client(clientInfo, {
    versionNegotiation: { mode: { pin: revision } },
    listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => owner.onToolsChanged() } },
  });
  try {
    await client.connect(transport, { signal: owner.signal });
  } catch (error) {
    await transport.close();
    throw error;
  }
  return {
    transport: 'url' in way ? 'http' : 'stdio',
    protocolVersion: revision,
    capabilities: Object.keys(client.getServerCapabilities() ?? {}),
    instructions: client.getInstructions() ?? '',
    request(request, { inputSchema, ...given }) {
      const options = { ...noTimeout, ...given };
      if (request.method !== 'tools/call') return client.request(request, AnyResult, options);
      const call = request.params as { name: string };
      return client.callTool(call, { ...options, toolDefinition: { name: call.name, inputSchema } as Tool });
    },
    close: () => client.close(),
  };
}
