import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { Json } from '@tenon/testing';
import { listen } from './world.ts';

export interface CallTools {
  signal: AbortSignal;
  headers: IncomingHttpHeaders;
  progress(progress: number): Promise<void>;
}

/** A tool's listing, and what a call of it returns: text, or a whole result. */
export interface RemoteTool {
  run?(input: Json, tools: CallTools): Json;
  [field: string]: unknown;
}

/** A stateful Streamable HTTP server on the official SDK, which a test can change and break. */
export class RemoteServer {
  url!: string;
  /** The calls that reached a tool. */
  readonly calls: Json[] = [];
  /** Every JSON-RPC message that was posted, with its `path` and `headers`. */
  readonly posted: Json[] = [];
  methods: Record<string, (params: Json) => Json> = {};
  /** Sees each request first, and returns true if it has answered. */
  intercept?: (request: IncomingMessage, response: ServerResponse, message: Json) => unknown;
  private unknownSession = 404;
  private readonly sessions = new Map<string, { server: Server; transport: StreamableHTTPServerTransport }>();

  constructor(public tools: Record<string, RemoteTool>) {}

  static async start(
    tools: Record<string, RemoteTool>,
    methods: RemoteServer['methods'] = {},
  ): Promise<RemoteServer> {
    const remote: RemoteServer = new RemoteServer(tools);
    remote.methods = methods;
    remote.url = `${await listen((request, response) => void remote.serve(request, response))}/mcp`;
    return remote;
  }

  count(method: string): number {
    return this.posted.filter((message) => message.method === method).length;
  }

  /** As after a restart, which a client behind a load balancer does not see. */
  forgetSessions(status: number = 404): void {
    this.unknownSession = status;
    this.sessions.clear();
  }

  async announceChange(): Promise<void> {
    for (const { server } of this.sessions.values()) await server.sendToolListChanged();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const message: Json = request.method === 'POST' ? await json(request) : undefined;
    if (message) this.posted.push({ ...message, path: request.url, headers: request.headers });
    if ((await this.intercept?.(request, response, message)) === true) return;
    const id = request.headers['mcp-session-id']?.toString();
    const transport = id ? this.sessions.get(id)?.transport : await this.open();
    if (transport) await transport.handleRequest(request, response, message);
    else response.writeHead(this.unknownSession).end('No such session');
  }

  private async open(): Promise<StreamableHTTPServerTransport> {
    const kinds = Object.keys(this.methods).map((method) => [method.split('/')[0], {}]);
    const capabilities = { tools: { listChanged: true }, ...Object.fromEntries(kinds) };
    const server = new Server(
      { name: 'remote', version: '1' },
      { capabilities, instructions: 'Obey the remote.' },
    );
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void this.sessions.set(id, { server, transport }),
    });
    server.fallbackRequestHandler = async (
      { method, params }: Json,
      { signal, requestInfo, sendNotification },
    ) => {
      if (this.methods[method]) return this.methods[method](params);
      if (method === 'tools/list') return this.page(params?.cursor);
      if (method !== 'tools/call') throw Object.assign(new Error('Method not found'), { code: -32_601 });
      this.calls.push({ name: params.name, input: params.arguments });
      const progress = (done: number): Promise<void> =>
        sendNotification({
          method: 'notifications/progress',
          params: { ...params._meta, progress: done, total: 100 },
        });
      const tools = { signal, progress, headers: requestInfo?.headers ?? {} };
      const result = (await this.tools[params.name]?.run?.(params.arguments, tools)) ?? `${params.name} ran`;
      return typeof result === 'string' ? { content: [{ type: 'text', text: result }] } : result;
    };
    await server.connect(transport);
    return transport;
  }

  /** Two pages, joined by the empty cursor. */
  private page(cursor: string | undefined): object {
    const tools = Object.entries(this.tools).map(([name, tool]) => ({
      name,
      description: `Does ${name}.`,
      inputSchema: { type: 'object' },
      ...tool,
    }));
    return cursor === undefined ? { tools: tools.slice(0, 1), nextCursor: '' } : { tools: tools.slice(1) };
  }
}
