import { Module } from '@nestjs/common';
import { Egress } from '@tenon/egress';
import { CallsController } from './calls/calls.controller.ts';
import { CallsService } from './calls/calls.service.ts';
import { Journal } from './calls/journal.ts';
import { TransferController } from './files/transfer.controller.ts';
import { WebController } from './web/web.controller.ts';
import { Volume } from './workspaces/volume.ts';
import { WorkspacesController } from './workspaces/workspaces.controller.ts';

@Module({
  controllers: [CallsController, TransferController, WebController, WorkspacesController],
  providers: [CallsService, Egress, Journal, Volume],
})
export class ToolExecutorModule {}
