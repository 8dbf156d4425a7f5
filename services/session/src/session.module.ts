import { Module } from '@nestjs/common';
import { Jobs } from '@tenon/jobs';
import { TenancyModule } from '@tenon/tenancy';
import { AgentsController } from './agents/agents.controller.ts';
import { featureProviders } from './features/features.ts';
import { Feed } from './runs/feed.ts';
import { RunsController } from './runs/runs.controller.ts';
import { RunsService } from './runs/runs.service.ts';
import { RunsStore } from './runs/runs.store.ts';
import { SessionsController } from './sessions/sessions.controller.ts';
import { SessionsService } from './sessions/sessions.service.ts';
import { SessionsStore } from './sessions/sessions.store.ts';
import { LeasesStore } from './worker/leases.store.ts';
import { RunDriver } from './worker/run-driver.ts';
import { Worker } from './worker/worker.ts';
import { WorkspacesService } from './workspaces/workspaces.service.ts';
import { WorkspacesStore } from './workspaces/workspaces.store.ts';

@Module({
  imports: [TenancyModule],
  controllers: [AgentsController, RunsController, SessionsController],
  providers: [
    ...featureProviders,
    Feed,
    Jobs,
    LeasesStore,
    RunDriver,
    RunsService,
    RunsStore,
    SessionsService,
    SessionsStore,
    Worker,
    WorkspacesService,
    WorkspacesStore,
  ],
})
export class SessionModule {}
