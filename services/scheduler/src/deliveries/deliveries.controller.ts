import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  getDelivery,
  getSigningSecret,
  type InputOf,
  listDeliveries,
  ownerOf,
  redeliver,
  type Reply,
} from '@tenon/contracts';
import { OutboxStore } from '@tenon/outbox';
import { ConfigsStore, signingSecret } from '@tenon/tenancy';
import { Agenda } from '../agenda/agenda.ts';

@Controller()
export class DeliveriesController {
  constructor(
    private readonly outbox: OutboxStore,
    private readonly configs: ConfigsStore,
    private readonly agenda: Agenda,
  ) {}

  @Handle(listDeliveries)
  list({ caller, query }: InputOf<typeof listDeliveries>): Reply<typeof listDeliveries> {
    return this.outbox.list(caller, query);
  }

  @Handle(getDelivery)
  get({ caller, params }: InputOf<typeof getDelivery>): Reply<typeof getDelivery> {
    return this.outbox.get(caller, params.id);
  }

  @Handle(redeliver)
  async redeliver({ caller, params }: InputOf<typeof redeliver>): Reply<typeof redeliver> {
    const delivery = await this.outbox.redeliver(caller, params.id);
    this.agenda.wake({ tenant: caller.tenant, kind: 'deliveries' });
    return delivery;
  }

  @Handle(getSigningSecret)
  async secret({ caller, query }: InputOf<typeof getSigningSecret>): Reply<typeof getSigningSecret> {
    const { dataKey } = await this.configs.latest(caller.tenant);
    return { secret: signingSecret(dataKey, ownerOf(caller, query.group)) };
  }
}
