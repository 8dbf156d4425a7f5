import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type ChatDestination,
  cleanText,
  deliverToChat,
  hasCode,
  type DeliveryAttempt,
  messageOf,
  notFound,
  subscriptions,
  TenonError,
  truncate,
  type WebhookDestination,
} from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { type ClaimedDelivery, OutboxStore, type Verdict } from '@tenon/outbox';
import { log, version } from '@tenon/runtime';
import { ConfigsStore, type TenantConfig, signatureHeaders, signingSecret } from '@tenon/tenancy';
import { Agenda } from '../agenda/agenda.ts';
import { backOff } from './back-off.ts';
import { chatText, type Told } from './chat-text.ts';
import { openHeaders } from './sealed-headers.ts';

type Destination = WebhookDestination | ChatDestination;
type Claimed = ClaimedDelivery<Destination>;

interface Address extends Omit<Extract<WebhookDestination, { type: 'webhook' }>, 'type'> {
  secret: string;
}

interface Answer extends Pick<DeliveryAttempt, 'status_code' | 'error'> {
  /** Sending it again would not help. */
  final?: boolean;
  retryAfter?: string | null;
}

const sendsPerTenant = 32;
const defaultTimeoutMs = 10_000;

/** Sends what the outbox holds. A send is not awaited by its turn, so a slow receiver holds up nothing else. */
@Injectable()
export class Courier implements OnModuleInit, OnModuleDestroy {
  private readonly sending = new Map<string, Set<Promise<void>>>();
  private readonly stop = new AbortController();

  constructor(
    private readonly agenda: Agenda,
    private readonly outbox: OutboxStore,
    private readonly configs: ConfigsStore,
    private readonly egress: Egress,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.agenda.on('deliveries', (tenant) => this.turn(tenant));
  }

  async onModuleDestroy(): Promise<void> {
    this.stop.abort(new Error('Tenon was stopping.'));
    await Promise.all([...this.sending.values()].flatMap((sends) => [...sends]));
  }

  private async turn(tenant: string): Promise<boolean> {
    const room = sendsPerTenant - (this.sending.get(tenant)?.size ?? 0);
    if (room === 0) return false;
    const claimed = await this.outbox.claim<Destination>(tenant, ['webhook', 'subscription', 'chat'], room);
    if (claimed.deliveries.length === 0) return false;
    const config = await this.configs.at(tenant, claimed.config_version ?? 0);

    const sends = this.sending.get(tenant) ?? new Set();
    this.sending.set(tenant, sends);
    for (const delivery of claimed.deliveries) {
      const send: Promise<void> = this.deliver(delivery, config)
        .catch((err: unknown) => log.warn({ err, delivery: delivery.id }, 'could not record an attempt'))
        .finally(() => {
          sends.delete(send);
          if (sends.size === 0) this.sending.delete(tenant);
          if (claimed.deliveries.length === room) this.agenda.take({ tenant, kind: 'deliveries' });
        });
      sends.add(send);
    }
    return false;
  }

  private async deliver(delivery: Claimed, config: TenantConfig): Promise<void> {
    const at = new Date();
    const { final, retryAfter, status_code, error } = await this.post(delivery, config).catch(toAnswer);
    const { destination, tries } = delivery;
    const next = final
      ? undefined
      : backOff(tries, destination.type === 'webhook' ? destination : {}, retryAfter);
    // A send that our own shutdown cut off is never the last try.
    const retry_ms = this.stop.signal.aborted ? (next ?? 1000) : next;
    const verdict: Verdict =
      error === null
        ? { status: 'delivered' }
        : retry_ms === undefined
          ? { status: 'failed' }
          : { status: 'pending', retry_ms };
    const attempt = {
      at: at.toISOString(),
      duration_ms: Date.now() - at.getTime(),
      status_code,
      error: error && cleanText(truncate(config.redact(error), 500)),
    };
    await this.outbox.record(delivery, attempt, verdict);
  }

  private async post(delivery: Claimed, config: TenantConfig): Promise<Answer> {
    if (config.tenant.status !== 'active') return { status_code: null, error: 'The tenant is suspended.' };
    const { destination } = delivery;
    if (destination.type === 'chat') return this.handToGateway(delivery, destination);
    const {
      url,
      headers,
      secret,
      timeout_ms = defaultTimeoutMs,
    } = addressOf({ ...delivery, destination }, config);
    const body = JSON.stringify(delivery.body);
    const own = Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value.trim()]);
    const response = await this.egress.fetch(config.tenant.egress_allow, url, {
      method: 'POST',
      body,
      headers: {
        'user-agent': `Tenon/${version}`,
        ...(Object.fromEntries(own) as Record<string, string>),
        'content-type': 'application/json',
        ...signatureHeaders(secret, delivery.id, body),
      },
      // Following one would turn the POST into a GET, or hand its headers to another host.
      redirect: 'manual',
      signal: AbortSignal.any([this.stop.signal, AbortSignal.timeout(timeout_ms)]),
    });
    await response.body?.cancel().catch(() => {});
    return {
      status_code: response.status,
      error: response.ok ? null : `The receiver answered ${response.status}.`,
      final: response.status === 410,
      retryAfter: response.headers.get('retry-after'),
    };
  }

  /** The gateway owns chats and sockets, and sends no part of a message twice under one id. */
  private async handToGateway(delivery: Claimed, { to }: ChatDestination): Promise<Answer> {
    const { tenant_id: tenant, event, document, owner, attempts } = delivery;
    // A redelivery of what has arrived is asked for, and so goes under a new id.
    const arrivals = attempts.filter(({ error }) => error === null).length;
    const id = arrivals > 0 ? `${delivery.id}.${arrivals}` : delivery.id;
    const request = {
      tenant,
      id,
      from: document ? 'tenant' : owner,
      to,
      event,
      text: chatText(delivery.body as Told),
    } as const;
    try {
      await this.bus.call(deliverToChat, request, { signal: this.stop.signal, timeoutMs: defaultTimeoutMs });
      return { status_code: null, error: null };
    } catch (error) {
      if (!hasCode(error, 'unavailable') && !hasCode(error, 'rate_limited')) throw error;
      return {
        status_code: null,
        error: error.message,
        retryAfter: String(Number(error.details?.retry_after)),
      };
    }
  }
}

/** A subscription is read at each attempt, so that mending its URL also mends what is waiting. */
function addressOf(
  { destination, owner, document }: ClaimedDelivery<WebhookDestination>,
  config: TenantConfig,
): Address {
  const secret = signingSecret(config.dataKey, document ? 'tenant' : owner);
  if (destination.type === 'webhook') return { ...openHeaders(config.dataKey, owner, destination), secret };
  const { name } = destination;
  const stored = config.all(subscriptions).get(name) ?? notFound('subscription', name);
  if (!stored.enabled) throw new TenonError('conflict', `The subscription "${name}" is disabled.`);
  const subscription = config.reveal(subscriptions, stored);
  return { ...subscription, secret: subscription.secret ?? secret };
}

/** Tenon's own refusals, such as the egress guard's, stand until someone changes the configuration. */
function toAnswer(error: unknown): Answer {
  return {
    status_code: null,
    error: messageOf(error) || 'The request failed.',
    final: error instanceof TenonError,
  };
}
