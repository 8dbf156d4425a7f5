import type { IncomingHttpHeaders } from 'node:http';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { CancelledNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { serveReading } from './serve-reading.ts';
import { serveTools } from './serve-tools.ts';
import type { Serving } from './serving.ts';

const options = {
  capabilities: { tools: {}, resources: {}, prompts: {}, completions: {} },
  // Shared, since the SDK would make one for each server, and so for each request.
  jsonSchemaValidator: new AjvJsonSchemaValidator(),
};

/** Answers one POST. The gateway loads this file, and the SDK with it, at the first. */
export async function answer(
  serving: Serving,
  given: IncomingHttpHeaders,
  message: unknown,
): Promise<Response> {
  const server = new Server({ name: 'tenon', version: '1' }, options);
  serveTools(server, serving);
  serveReading(server, serving);
  server.setNotificationHandler(CancelledNotificationSchema, ({ params }) =>
    serving.runs.cancel(serving.visit, params.requestId),
  );

  // Only a call can take long or report progress. A client that cannot read a stream gets JSON for that too.
  const isCall = (message as { method?: unknown } | null)?.method === 'tools/call';
  const streams = isCall && (given.accept?.includes('text/event-stream') ?? false);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: !streams });
  await server.connect(transport);
  const headers = new Headers({
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  });
  const version = given['mcp-protocol-version'];
  if (version) headers.set('mcp-protocol-version', String(version));
  return transport.handleRequest(new Request('http://gateway/mcp', { method: 'POST', headers }), {
    parsedBody: message,
  });
}
