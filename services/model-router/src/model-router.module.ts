import { Module } from '@nestjs/common';
import { providers } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { documentController, TenancyModule } from '@tenon/tenancy';
import { Attempts } from './calls/attempts.ts';
import { CallsController } from './calls/calls.controller.ts';
import { ChatService } from './calls/chat.service.ts';
import { CoolDowns } from './calls/cool-downs.ts';
import { EmbeddingsService } from './calls/embeddings.service.ts';
import { Fallbacks } from './calls/fallbacks.ts';
import { OpenCalls } from './calls/open-calls.ts';
import { SlotsStore } from './calls/slots.store.ts';
import { Slots } from './calls/slots.ts';
import { CatalogueController } from './providers/catalogue.controller.ts';
import { Catalogues } from './providers/catalogues.ts';
import { OffersController } from './providers/offers.controller.ts';
import { OffersStore } from './providers/offers.store.ts';
import { ProvidersController } from './providers/providers.controller.ts';
import { BudgetsStore } from './usage/budgets.store.ts';
import { ChargebackController } from './usage/chargeback.controller.ts';
import { ChargebackStore } from './usage/chargeback.store.ts';
import { Ledger } from './usage/ledger.ts';
import { ModelCallsController } from './usage/model-calls.controller.ts';
import { ModelCallsStore } from './usage/model-calls.store.ts';
import { ReportsStore } from './usage/reports.store.ts';
import { UsageController } from './usage/usage.controller.ts';

@Module({
  imports: [TenancyModule],
  controllers: [
    CallsController,
    CatalogueController,
    ChargebackController,
    ModelCallsController,
    OffersController,
    ProvidersController,
    UsageController,
    documentController(providers, { put: false }),
  ],
  providers: [
    Attempts,
    BudgetsStore,
    Catalogues,
    ChargebackStore,
    ChatService,
    CoolDowns,
    Egress,
    EmbeddingsService,
    Fallbacks,
    Ledger,
    ModelCallsStore,
    OffersStore,
    OpenCalls,
    ReportsStore,
    Slots,
    SlotsStore,
  ],
})
export class ModelRouterModule {}
