import { Module } from '@nestjs/common';
import { Egress } from '@tenon/egress';
import { TenancyModule } from '@tenon/tenancy';
import { CallsController } from './calls/calls.controller.ts';
import { CallsService } from './calls/calls.service.ts';
import { ProvidersController } from './providers/providers.controller.ts';
import { UsageStore } from './usage/usage.store.ts';

@Module({
  imports: [TenancyModule],
  controllers: [CallsController, ProvidersController],
  providers: [CallsService, Egress, UsageStore],
})
export class ModelRouterModule {}
