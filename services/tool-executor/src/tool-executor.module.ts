import { Module } from '@nestjs/common';
import { CallsController } from './calls/calls.controller.ts';
import { CallsService } from './calls/calls.service.ts';
import { Journal } from './calls/journal.ts';
import { TransferController } from './files/transfer.controller.ts';
import { Volume } from './workspaces/volume.ts';
import { WorkspacesController } from './workspaces/workspaces.controller.ts';

@Module({
  controllers: [CallsController, TransferController, WorkspacesController],
  providers: [CallsService, Journal, Volume],
})
export class ToolExecutorModule {}
