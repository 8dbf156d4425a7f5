import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type Caller, type ChatDelivery, ownerOf, TenonError, type Topic } from '@tenon/contracts';
import { pause, randomToken, sha256 } from '@tenon/runtime';

const answerMs = 2000;

function offers(tenant: string, target: string): Topic<{ delivery: ChatDelivery; receipt: string }> {
  return { subject: `targets.${tenant}.${sha256(target)}` };
}

function receipts(token: string): Topic<null> {
  return { subject: `receipts.${token}` };
}

/** Clients' sockets as targets. A socket is on one gateway, so a delivery is offered to all of them. */
@Injectable()
export class Connections {
  constructor(private readonly bus: Bus) {}

  /**
   * Makes a socket the target `connection:<id>`, and one of its user's. `send` resolves once the frame is
   * written. Returns what ends this. A socket may also name its conversation. Any client can choose any name, so
   * the tenant's deliveries to one go only to the sockets of its backends.
   */
  attach(
    caller: Caller,
    id: string,
    send: (delivery: ChatDelivery) => Promise<void>,
    conversation?: string,
  ): () => void {
    const owner = ownerOf(caller);
    const isBackend = caller.role === 'service' || caller.role === 'admin';
    const named = conversation === undefined ? [] : [`conversation:${conversation}`];
    const targets = [`connection:${id}`, ...(caller.user === null ? [] : [owner]), ...named];
    const ends = targets.map((target) =>
      this.bus.subscribe(offers(caller.tenant, target), ({ delivery, receipt }) => {
        const takesTenants = isBackend || !named.includes(target);
        if (delivery.from !== owner && !(delivery.from === 'tenant' && takesTenants)) return;
        send(delivery).then(
          () => this.bus.publish(receipts(receipt), null),
          // Without a receipt, the outbox tries again.
          () => {},
        );
      }),
    );
    return () => ends.forEach((end) => end());
  }

  async deliver(delivery: ChatDelivery): Promise<void> {
    const receipt = randomToken();
    const taken = new AbortController();
    const unsubscribe = this.bus.subscribe(receipts(receipt), () => taken.abort(null));
    this.bus.publish(offers(delivery.tenant, delivery.to), { delivery, receipt });
    await pause(answerMs, taken.signal).catch(() => {});
    unsubscribe();
    if (!taken.signal.aborted) throw new TenonError('unavailable', `Nothing is connected as ${delivery.to}.`);
  }
}
