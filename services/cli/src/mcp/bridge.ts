import { randomUUID } from 'node:crypto';
import { type McpView, messageOf, postMcp } from '@tenon/contracts';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { connect } from '../client/connect.ts';
import { linesOf } from '../files/lines.ts';
import { ClientRoots, type RpcMessage } from './client-roots.ts';
import { callLocally, isLocalTool } from './local-tasks.ts';

const rpcError = { parse: -32_700, internal: -32_603 };

/** Passes messages between a client on stdio and the gateway's /mcp. Nothing else may go to stdout. */
export async function bridge(view: Partial<McpView>): Promise<void> {
  const tenon = await connect();
  const headers = { accept: 'application/json, text/event-stream', 'x-tenon-client': randomUUID() };
  const roots = new ClientRoots(write);
  const local = { tenon, project: view.project, roots: () => roots.list() };

  async function forward(line: string): Promise<void> {
    let message: RpcMessage | null;
    try {
      message = JSON.parse(line.trim()) as typeof message;
    } catch (error) {
      return writeError(null, rpcError.parse, messageOf(error));
    }
    if (message && roots.take(message)) return;
    const { name, arguments: given } = message?.params ?? {};
    if (message?.method === 'tools/call' && !view.server && isLocalTool(name))
      return write({ jsonrpc: '2.0', id: message.id, result: await callLocally(local, name, given) });
    try {
      let isAnswered = false;
      for await (const answer of messagesIn(
        await tenon.send(postMcp, { query: view, body: message, headers }),
      )) {
        isAnswered ||= !('method' in answer);
        write(answer);
      }
      if (!isAnswered) throw new Error('Tenon’s answer broke off. The call may have taken effect.');
    } catch (error) {
      // Every request gets an answer, or its client would wait for ever. A notification needs none.
      if (message?.id !== undefined && message.method)
        writeError(message.id, rpcError.internal, messageOf(error));
    }
  }

  for await (const line of linesOf(process.stdin)) void forward(line);
}

async function* messagesIn(response: Response): AsyncGenerator<object> {
  if (response.status === 202 || !response.body) return;
  if (!response.headers.get('content-type')?.includes('text/event-stream'))
    return yield (await response.json()) as object;
  const events = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) if (data) yield JSON.parse(data) as object;
}

function write(message: object): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

function writeError(id: unknown, code: number, message: string): void {
  write({ jsonrpc: '2.0', id, error: { code, message } });
}
