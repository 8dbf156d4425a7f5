import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { deleteOffer, getOffer, type InputOf, listOffers, putOffer, type Reply } from '@tenon/contracts';
import { withoutStamp } from '@tenon/tenancy';
import { OffersStore } from './offers.store.ts';
import { checkProvider } from './provider-rules.ts';

@Controller()
export class OffersController {
  constructor(private readonly offers: OffersStore) {}

  @Handle(putOffer)
  put({ caller, params, body, ifMatch }: InputOf<typeof putOffer>): Reply<typeof putOffer> {
    checkProvider(params.name, body);
    return this.offers.put(caller, params.name, withoutStamp(body), ifMatch);
  }

  @Handle(getOffer)
  get({ params }: InputOf<typeof getOffer>): Reply<typeof getOffer> {
    return this.offers.get(params.name);
  }

  @Handle(listOffers)
  list({ query }: InputOf<typeof listOffers>): Reply<typeof listOffers> {
    return this.offers.list(query);
  }

  @Handle(deleteOffer)
  delete({ caller, params, ifMatch }: InputOf<typeof deleteOffer>): Reply<typeof deleteOffer> {
    return this.offers.delete(caller, params.name, ifMatch);
  }
}
