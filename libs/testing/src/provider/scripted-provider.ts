import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Json } from '../json.ts';
import { anthropicFormat } from './anthropic-format.ts';
import {
  type Embedder,
  embedWords,
  objectionToEmbedding,
  renderEmbeddings,
  textsToEmbed,
} from './embeddings.ts';
import { openAiFormat } from './openai-format.ts';
import type { Asked, Protocol, Refusal, Script, Vendor } from './script.ts';

export { type Embedder, embedWords, wordVector } from './embeddings.ts';

export const providerKey = 'sk-scripted-provider-key';

const formats = { openai: openAiFormat, anthropic: anthropicFormat };
const protocolOfPath: Record<string, Protocol> = {
  'v1/chat/completions': 'openai',
  'v1/embeddings': 'openai',
  'v1/messages': 'anthropic',
};

export interface Endpoint {
  /** A base URL for either protocol. */
  url: string;
  script: Script;
  vendor?: Vendor;
  /** The requests that were valid. */
  requests: Asked[];
  /** Answers /v1/embeddings. Replace it to script the vectors. */
  embedder: Embedder;
  /** The texts of each valid embedding request. */
  embedded: string[][];
  /** What was wrong with the others. */
  objections: string[];
}

/** A model provider on loopback that follows a script, and refuses what the real ones refuse. */
export class ScriptedProvider {
  private readonly endpoints: Endpoint[] = [];
  private readonly server: Server = createServer((request, response) => {
    this.handle(request, response).catch((error: unknown) => response.destroy(error as Error));
  });

  static async start(): Promise<ScriptedProvider> {
    const provider = new ScriptedProvider();
    provider.server.keepAliveTimeout = 60_000;
    await once(provider.server.listen(0, '127.0.0.1'), 'listening');
    return provider;
  }

  /** host:port */
  get host(): string {
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Each script gets an address of its own, so that tests can share one provider. */
  serve(script: Script, vendor?: Vendor): Endpoint {
    const endpoint = {
      url: `http://${this.host}/${this.endpoints.length}/v1`,
      script,
      vendor,
      requests: [],
      embedder: embedWords,
      embedded: [],
      objections: [],
    };
    this.endpoints.push(endpoint);
    return endpoint;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, number, path = ''] = /^\/(\d+)\/([^?]*)/.exec(request.url ?? '') ?? [];
    const [endpoint, protocol] = [this.endpoints[Number(number)], protocolOfPath[path]];
    if (!endpoint || !protocol) return refuse(response, 'openai', { status: 404, message: 'no such path' });
    const { headers } = request;
    if (
      headers.authorization !== `Bearer ${providerKey}` &&
      (protocol === 'openai' || headers['x-api-key'] !== providerKey)
    ) {
      return refuse(response, protocol, {
        status: 401,
        message: `incorrect key: ${String(headers.authorization ?? headers['x-api-key'])}`,
      });
    }

    const format = formats[protocol];
    const source = await text(request);
    const body: Json = JSON.parse(source);
    const embeds = path === 'v1/embeddings';
    const objection = hasLoneSurrogate(source)
      ? 'the body is not valid JSON: a lone surrogate'
      : embeds
        ? objectionToEmbedding(body)
        : format.objection(body, endpoint.vendor);
    if (objection) {
      endpoint.objections.push(objection);
      return refuse(response, protocol, { status: 400, message: objection });
    }

    if (embeds) return embed(endpoint, body, response);

    const hungUp = new AbortController();
    response.on('close', () => response.writableEnded || hungUp.abort());
    const read = format.read(body);
    const asked = {
      ...read,
      protocol,
      input: read.userTexts.at(-1) ?? '',
      index: endpoint.requests.length,
      body,
      headers,
      hungUp: hungUp.signal,
    };
    endpoint.requests.push(asked);
    const scripted = await endpoint.script(asked);
    const answer = typeof scripted === 'string' ? { text: scripted } : scripted;
    if ('status' in answer) return refuse(response, protocol, answer);

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of 'events' in answer ? answer.events : format.render(answer, body, endpoint.vendor)) {
      if (event instanceof Promise) await event;
      else
        response.write(
          `${protocol === 'anthropic' ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
        );
    }
    response.end();
  }
}

async function embed(endpoint: Endpoint, body: Json, response: ServerResponse): Promise<void> {
  const texts = textsToEmbed(body);
  endpoint.embedded.push(texts);
  const vectors = await endpoint.embedder(texts, body);
  if ('status' in vectors) return refuse(response, 'openai', vectors);
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify(renderEmbeddings(vectors, body)));
}

/** JSON.stringify escapes a surrogate only when it stands alone. */
function hasLoneSurrogate(json: string): boolean {
  return /(?<!\\)(\\\\)*\\ud[89a-f]/i.test(json);
}

function refuse(
  response: ServerResponse,
  protocol: Protocol,
  { status, message = 'scripted failure', body, headers }: Refusal,
): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify(body ?? formats[protocol].errorBody(message)));
}
