// Runs in a pod, as all that is outside Tenon: a model provider, a trace collector, and an ingress for the tests.
import { createServer, type IncomingMessage, request as send, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import type { Json } from '@tenon/testing';
// oxlint-disable-next-line @nx/enforce-module-boundaries -- the rest of that library cannot be bundled
import { ScriptedProvider } from '../../../libs/testing/src/provider/scripted-provider.ts';

const spans: object[] = [];

/** A message is a JSON list of tool calls to make. The answer is their results. */
const model = (await ScriptedProvider.start()).serve(({ userTexts, results, step }) => {
  const calls = /^\[\{.*\}\]$/m.exec(userTexts.findLast((text) => text.includes('[{')) ?? '')?.[0];
  if (!calls) return 'Nothing to do.';
  // The pause lets a rollout catch model calls half-way.
  return step === 0
    ? { text: ['Calling', setTimeout(200), '.'], calls: JSON.parse(calls) }
    : results.join('\n');
});

function forward(request: IncomingMessage, response: ServerResponse, url: string): void {
  const options = {
    method: request.method,
    headers: { ...request.headers, connection: 'close' },
    agent: false,
  };
  const upstream = send(url, options, (answer) => {
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
  });
  upstream.on('error', () => (response.headersSent ? response.destroy() : response.writeHead(502).end()));
  request.pipe(upstream);
}

/** A path can begin with /in-namespace/NAME, for an installation other than the first. */
function gatewayUrl(path: string): string {
  const [, namespace = process.argv[1], rest = path] = /^\/in-namespace\/([\w-]+)(.*)/.exec(path) ?? [];
  return `http://tenon-gateway.${namespace}.svc:7700${rest}`;
}

async function collect(request: IncomingMessage): Promise<void> {
  for (const { resource, scopeSpans } of ((await json(request)) as Json).resourceSpans) {
    const service = resource.attributes.find(({ key }: Json) => key === 'service.name').value.stringValue;
    for (const { traceId } of scopeSpans.flatMap((scope: Json) => scope.spans))
      spans.push({ traceId, service });
  }
}

createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  const path = request.url ?? '';
  if (path.startsWith('/outside/model/'))
    forward(request, response, path.replace('/outside/model', model.url));
  else if (path === '/outside/v1/traces')
    collect(request).then(
      () => response.end('{}'),
      () => response.destroy(),
    );
  else if (path === '/outside/spans') response.end(JSON.stringify(spans));
  else forward(request, response, gatewayUrl(path));
}).listen(8080);
