import { TenonClient } from '@tenon/client';
import { endsRun, messageOf } from '@tenon/contracts';
import { type Answered, Api, type Json } from '@tenon/testing';
import type { Conversation, Message } from './plan.ts';
import type { Tenants } from './tenants.ts';
import { until } from './until.ts';

/** After this long a client gives a request up, and tries the other gateway. */
const timeoutMs = 8000;

export interface Sent extends Message {
  run: string;
}

/** The tenants' applications. They retry whatever a real one would, and note all else as a surprise. */
export class Clients {
  readonly accepted: Sent[] = [];
  /** For each session, the numbers of the events that its stream delivered. */
  readonly seen = new Map<string, number[]>();
  readonly surprises: string[] = [];
  retries: number = 0;
  private requests = 0;

  constructor(
    private readonly gateways: string[],
    private readonly tenants: Tenants,
  ) {}

  /** Resolves once all its runs have ended, or the client has given up. */
  async converse({ tenant, user, messages }: Conversation): Promise<void> {
    const api = this.tenants[tenant].api.as(user);
    try {
      const { id: session } = await this.insist(api, 'POST', '/v1/sessions', {});
      const sent: Sent[] = [];
      for (const message of messages) {
        const input = `${message.name}: ${message.steps.join(' ')}`;
        const key = { 'idempotency-key': message.name };
        const { id } = await this.insist(api, 'POST', `/v1/sessions/${session}/runs`, { input }, key);
        sent.push({ ...message, run: id });
        this.accepted.push({ ...message, run: id });
      }
      await this.follow(api, session, sent);
    } catch (error) {
      this.surprises.push(`${messages[0]?.name}: ${messageOf(error)}`);
    }
  }

  private async follow(api: Api, session: string, sent: Sent[]): Promise<void> {
    const client = new TenonClient({
      url: this.gateway(),
      key: api.key,
      user: api.user,
      reconnectSeconds: 180,
    });
    const open = new Map(sent.map((message) => [message.run, message]));
    const seen: number[] = [];
    this.seen.set(session, seen);
    for await (const event of client.follow(session, 0, AbortSignal.timeout(300_000))) {
      if (event.seq === undefined) continue;
      seen.push(event.seq);
      if (event.type === 'approval.requested') {
        const decision = open.get(event.run_id ?? '')?.decision;
        await this.insist(api, 'POST', `/v1/approvals/${event.data.approval_id}`, { decision });
      }
      if (endsRun(event)) open.delete(event.run_id ?? '');
      if (open.size === 0) return;
    }
  }

  async insist(api: Api, method: string, path: string, body: object, headers?: object): Promise<Json> {
    const answer = await until(
      `${method} ${path} is answered`,
      async () => {
        const tried = await this.attempt(
          new Api(this.gateway(), api.key, api.user),
          method,
          path,
          body,
          headers,
        );
        if (tried && tried.status !== 503) return tried;
        this.retries++;
        return undefined;
      },
      1000,
    );
    // An earlier attempt at a decision arrived, and only its answer was lost.
    if (answer.status < 300 || answer.body.error.message.startsWith('This approval was already'))
      return answer.body;
    throw new Error(`${method} ${path} answered ${answer.status}: ${JSON.stringify(answer.body)}`);
  }

  private async attempt(
    api: Api,
    ...request: [string, string, object, object?]
  ): Promise<Omit<Answered, 'headers'> | undefined> {
    const [method, path, body, headers] = request;
    try {
      const response = await api.send(method, path, body, headers, AbortSignal.timeout(timeoutMs));
      return { status: response.status, body: await response.json() };
    } catch {
      return undefined;
    }
  }

  private gateway(): string {
    return this.gateways[this.requests++ % this.gateways.length] as string;
  }
}
