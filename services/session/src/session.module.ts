import { Module } from '@nestjs/common';
import { agents } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { joinParts } from '@tenon/runtime';
import { documentController, TenancyModule } from '@tenon/tenancy';
import { activityPart } from './activity/activity.part.ts';
import { AgentsController } from './agents/agents.controller.ts';
import { revisionsPart } from './agents/revisions.part.ts';
import { contextPart } from './context/context.part.ts';
import { delegationPart } from './delegation/delegation.part.ts';
import { endUsersPart } from './end-users/end-users.part.ts';
import { featuresOf, type SessionPart } from './features/features.ts';
import { Redaction } from './features/redaction.ts';
import { filesPart } from './files/files.part.ts';
import { functionsPart } from './functions/functions.part.ts';
import { lateThriftPart, thriftPart } from './judge/context/thrift.part.ts';
import { judgePart } from './judge/judge.part.ts';
import { lessonsPart } from './judge/lessons/lessons.part.ts';
import { steeringPart } from './judge/steering/steering.part.ts';
import { mcpPart } from './mcp/mcp.part.ts';
import { memoryPart } from './memory/memory.part.ts';
import { permissionsPart } from './permissions/permissions.part.ts';
import { retentionPart } from './retention/retention.part.ts';
import { Feed } from './runs/feed.ts';
import { RunsController } from './runs/runs.controller.ts';
import { RunsService } from './runs/runs.service.ts';
import { RunsStore } from './runs/runs.store.ts';
import { schedulesPart } from './schedules/schedules.part.ts';
import { searchPart } from './search/search.part.ts';
import { SessionsController } from './sessions/sessions.controller.ts';
import { SessionsService } from './sessions/sessions.service.ts';
import { SessionsStore } from './sessions/sessions.store.ts';
import { structuredPart } from './structured/structured.part.ts';
import { webPart } from './web/web.part.ts';
import { LeasesStore } from './worker/leases.store.ts';
import { RunDriver } from './worker/run-driver.ts';
import { WorkerMetrics } from './worker/worker-metrics.ts';
import { Worker } from './worker/worker.ts';
import { workspacesPart } from './workspaces/workspaces.part.ts';

const core: SessionPart = {
  controllers: [
    AgentsController,
    RunsController,
    SessionsController,
    documentController(agents, { put: false }),
  ],
  providers: [
    Feed,
    Jobs,
    LeasesStore,
    RunDriver,
    RunsService,
    RunsStore,
    SessionsService,
    SessionsStore,
    Worker,
    WorkerMetrics,
  ],
  features: [Redaction],
};

/** At each of the loop's points, features take their turns in this order. Redaction sees a result last. */
const parts = [
  activityPart,
  searchPart,
  workspacesPart,
  filesPart,
  webPart,
  mcpPart,
  memoryPart,
  lessonsPart,
  schedulesPart,
  delegationPart,
  steeringPart,
  thriftPart,
  contextPart,
  judgePart,
  functionsPart,
  endUsersPart,
  permissionsPart,
  retentionPart,
  revisionsPart,
  structuredPart,
  lateThriftPart,
  core,
];

@Module({ imports: [TenancyModule], ...joinParts([...parts, featuresOf(parts)]) })
export class SessionModule {}
