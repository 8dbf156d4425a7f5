import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { getChargeback, type InputOf, type Reply } from '@tenon/contracts';
import { ChargebackStore } from './chargeback.store.ts';

@Controller()
export class ChargebackController {
  constructor(private readonly store: ChargebackStore) {}

  @Handle(getChargeback)
  report({ query }: InputOf<typeof getChargeback>): Reply<typeof getChargeback> {
    return this.store.report(query);
  }
}
