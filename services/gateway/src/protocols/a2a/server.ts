import { LegacyJsonRpcTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import { JsonRpcTransportHandler, ServerCallContext, validateVersion } from '@a2a-js/sdk/server';
import { EventStream } from '../../http/event-stream.ts';
import type { Exchange } from '../../http/respond.ts';
import type { AgentVisit } from '../agent-visit.ts';
import { cardOf, legacyVersion, versionOf } from './card.ts';
import { toA2aError } from './errors.ts';
import { TaskHandler } from './task-handler.ts';

/** Each request gets a handler of its own. Tasks are runs in Postgres, so any replica can answer for any. */
export async function answer(
  visit: AgentVisit,
  body: Record<string, unknown>,
  { request, reply }: Exchange,
): Promise<void> {
  const requestedVersion = versionOf(request.headers);
  const isLegacy = requestedVersion === legacyVersion;
  const handler = new TaskHandler(visit);
  const transport = isLegacy
    ? new LegacyJsonRpcTransportHandler(handler)
    : new JsonRpcTransportHandler(handler);
  const stream = new EventStream(reply);
  try {
    validateVersion(requestedVersion, cardOf(visit), 'JSONRPC');
    const result = await transport.handle(body, new ServerCallContext({ requestedVersion }));
    if (!(Symbol.asyncIterator in result)) return await reply.send(result);
    for await (const response of result) await stream.write([{ data: JSON.stringify(response) }]);
  } catch (cause) {
    const error = isLegacy
      ? LegacyJsonRpcTransportHandler.mapToLegacyJSONRPCError(toA2aError(cause))
      : JsonRpcTransportHandler.mapToJSONRPCError(toA2aError(cause));
    const response = { jsonrpc: '2.0', id: body.id ?? null, error };
    if (!reply.sent) return reply.send(response);
    void stream.write([{ event: 'error', data: JSON.stringify(response) }]);
  }
  stream.end();
}
