import type { CallContext } from '@tenon/bus';
import {
  cleanJson,
  type McpListing,
  type McpOutcome,
  type McpRequest,
  type McpTarget,
  messageOf,
} from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { checkArguments } from '../tools/arguments.ts';
import { listAll, readCatalogue, type TimedCatalogue } from '../tools/catalogue.ts';
import { Fault, HttpRefusal, toFault } from './faults.ts';
import type { Peer, PeerOwner, Progress, RequestOptions, Result } from './peer.ts';

/** Long enough for npx to fetch a server. */
const openMs = 120_000;
const longestBackoffMs = 60_000;
/** Requests that are on their way to an expired session get this long to be turned away, and so repeated. */
const expiryGraceMs = 2000;

/** One link's connection, which outlasts the peers that come and go behind it. */
export class Connection {
  usedAt: number = Date.now();
  private peer?: Peer;
  private catalogue?: TimedCatalogue;
  private changes = 0;
  private listedChanges = 0;
  private opening?: { since: number; peer: Promise<Peer> };
  private lastError?: Fault;
  private failures = 0;
  private retryAt = 0;
  private calls = 0;
  private retired = false;
  private readonly closing = new AbortController();

  constructor(
    public target: McpTarget,
    private readonly dial: (owner: PeerOwner) => Promise<Peer>,
  ) {}

  get busy(): boolean {
    return this.calls > 0 || this.opening !== undefined;
  }

  get holdsPlace(): boolean {
    return this.peer !== undefined || this.opening !== undefined;
  }

  use(target: McpTarget): void {
    if (target.oauth?.token !== this.target.oauth?.token) this.retryAt = 0;
    this.target = target;
    this.usedAt = Date.now();
  }

  async list(patienceMs?: number): Promise<McpListing> {
    if (patienceMs === undefined || Date.now() >= this.retryAt) {
      const waits: Promise<unknown>[] = [this.ready()];
      // Counted from the attempt's start, so that a server that hangs holds up one run and not each.
      if (patienceMs !== undefined && this.opening)
        waits.push(pause(Math.max(this.opening.since + patienceMs - Date.now(), 0)));
      await Promise.race(waits).catch(() => {});
    }
    const state = this.opening ? 'connecting' : this.peer && this.failures === 0 ? 'connected' : 'failed';
    return { state, catalogue: this.catalogue?.value, last_error: this.lastError?.toJSON() };
  }

  async send(request: McpRequest, context: CallContext<string>): Promise<McpOutcome> {
    this.calls++;
    try {
      const result = await this.deliver(request, context).catch((error: unknown) => {
        // An expired session turns a request away unread, so this is not a second try at its effects.
        if (error instanceof HttpRefusal && error.meansSessionExpired) return this.deliver(request, context);
        throw error;
      });
      return readable(result);
    } catch (error) {
      const fault = toFault(error);
      // Every user can read the last error, and the body of a refusal may quote this user's arguments.
      const shared =
        fault instanceof HttpRefusal
          ? new Fault(fault.kind, `It answered a call with HTTP ${fault.status}.`, fault.challenge)
          : fault;
      if (fault.kind !== 'rejected' && !context.signal.aborted) this.lastError = shared;
      return { failure: fault.toJSON() };
    } finally {
      this.usedAt = Date.now();
      if (--this.calls === 0 && this.retired) void this.close();
    }
  }

  async retire(): Promise<void> {
    this.retired = true;
    if (this.calls === 0) await this.close();
  }

  async close(): Promise<void> {
    this.closing.abort(new Fault('unreachable', 'Its connection was closed. Try again.'));
    await this.opening?.peer.catch(() => {});
    const { peer } = this;
    this.peer = undefined;
    await peer?.close();
  }

  private async deliver(request: McpRequest, { signal, emit }: CallContext<string>): Promise<Result> {
    const peer = await this.readyToCall();
    const inputSchema = request.method === 'tools/call' ? await this.admit(request.params) : undefined;
    if (signal.aborted) throw new Fault('rejected', 'The call was cancelled before it was sent.');

    const { timeout_ms } = this.target;
    const over = new AbortController();
    const silence = `It did not answer within ${timeout_ms} ms. If it needs longer, raise its timeout_ms.`;
    const timer = setTimeout(() => over.abort(new Fault('interrupted', silence)), timeout_ms);
    const cancel = (): void => over.abort(new Fault('interrupted', 'The call was cancelled.'));
    signal.addEventListener('abort', cancel);
    const onprogress = (progress: Progress): void => {
      timer.refresh();
      emit(describe(progress));
    };
    const options: RequestOptions = { signal: over.signal, onprogress, inputSchema };
    try {
      return await (request.method.endsWith('/list')
        ? listAll(peer, request.method, options)
        : peer.request(request, options));
    } catch (error) {
      over.signal.throwIfAborted();
      this.dropIfExpired(peer, error);
      throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', cancel);
    }
  }

  /** A list that has merely aged does not hold up a call, and one that cannot be refreshed still serves. */
  private async readyToCall(): Promise<Peer> {
    if (this.peer && this.catalogue && this.changes === this.listedChanges) return this.peer;
    try {
      return await this.ready();
    } catch (error) {
      if (this.peer && this.catalogue) return this.peer;
      throw error;
    }
  }

  /** A tool that the server has withdrawn is refused at once, although a model may still be shown it. */
  private async admit({ name, arguments: input }: Result): Promise<Result> {
    const tool = this.catalogue?.value.tools.find((listed) => listed.name === name);
    if (!tool) throw new Fault('rejected', `It no longer has the tool "${String(name)}".`);
    await checkArguments(tool.input_schema, input);
    return tool.input_schema;
  }

  /** A peer with a current list. All who wait share one attempt. */
  private ready(): Promise<Peer> {
    const isCurrent = this.changes === this.listedChanges && Date.now() < (this.catalogue?.expiresAt ?? 0);
    if (this.peer && isCurrent && !this.opening) return Promise.resolve(this.peer);
    this.opening ??= { since: Date.now(), peer: this.open().finally(() => (this.opening = undefined)) };
    return this.opening.peer;
  }

  private async open(): Promise<Peer> {
    const over = new AbortController();
    const slow = new Fault(
      'unreachable',
      `It was not ready within ${openMs / 1000} s. Check that it speaks MCP.`,
    );
    const timer = setTimeout(() => over.abort(slow), openMs);
    const close = (): void => over.abort(this.closing.signal.reason);
    this.closing.signal.addEventListener('abort', close);
    try {
      this.closing.signal.throwIfAborted();
      const earlier = this.peer;
      const peer = await this.listTools(over.signal).catch((error: unknown) => {
        if (earlier && this.peer !== earlier) return this.listTools(over.signal);
        throw error;
      });
      this.failures = this.retryAt = 0;
      return peer;
    } catch (error) {
      const { kind, message, challenge, stderr } = toFault(over.signal.aborted ? over.signal.reason : error);
      // No call has been sent, whatever became of the greeting.
      const isAboutAccess = kind === 'unauthorized' || kind === 'forbidden';
      this.lastError = new Fault(isAboutAccess ? kind : 'unreachable', message, challenge);
      this.lastError.stderr = stderr ?? toFault(error).stderr;
      this.retryAt = Date.now() + Math.min(1000 * 2 ** this.failures++, longestBackoffMs);
      throw this.lastError;
    } finally {
      clearTimeout(timer);
      this.closing.signal.removeEventListener('abort', close);
    }
  }

  private async listTools(signal: AbortSignal): Promise<Peer> {
    const peer = (this.peer ??= await this.greet(signal));
    const { changes } = this;
    try {
      this.catalogue = await readCatalogue(peer, signal);
    } catch (error) {
      this.dropIfExpired(peer, error);
      throw error;
    }
    this.listedChanges = changes;
    return peer;
  }

  private async greet(signal: AbortSignal): Promise<Peer> {
    let peer: Peer | undefined;
    peer = await this.dial({
      signal,
      target: () => this.target,
      onToolsChanged: () => this.changes++,
      onLost: (fault) => peer && this.drop(peer, fault),
    });
    this.changes++;
    return peer;
  }

  private dropIfExpired(peer: Peer, error: unknown): void {
    if (error instanceof HttpRefusal && error.meansSessionExpired) this.drop(peer);
  }

  private drop(peer: Peer, fault?: Fault): void {
    if (this.peer !== peer) return;
    this.peer = undefined;
    this.lastError = fault ?? this.lastError;
    setTimeout(() => void peer.close(), expiryGraceMs).unref();
  }
}

function describe({ progress, total, message }: Progress): string {
  const count = total === undefined ? `${progress}` : `${progress}/${total}`;
  return message ? `${message} (${count})\n` : `${count}\n`;
}

/** What the control plane could not read would fail the whole run, and not only this call. */
function readable(result: Result): McpOutcome {
  try {
    return cleanJson({ result }, 8);
  } catch (error) {
    throw new Fault('interrupted', `Its answer cannot be used: ${messageOf(error)}`);
  }
}
