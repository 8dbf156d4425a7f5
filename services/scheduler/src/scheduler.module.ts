import { Module } from '@nestjs/common';
import { hooks, projects, subscriptions, workflows } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { Jobs } from '@tenon/jobs';
import { OutboxStore } from '@tenon/outbox';
import { documentController, TenancyModule } from '@tenon/tenancy';
import { AgendaStore } from './agenda/agenda.store.ts';
import { Agenda } from './agenda/agenda.ts';
import { Courier } from './deliveries/courier.ts';
import { DeliveriesController } from './deliveries/deliveries.controller.ts';
import { AgentTasksController } from './hooks/agent-tasks.controller.ts';
import { HookReceiver } from './hooks/hook-receiver.ts';
import { HooksController } from './hooks/hooks.controller.ts';
import { HooksStore } from './hooks/hooks.store.ts';
import { Launcher } from './launches/launcher.ts';
import { LaunchesStore } from './launches/launches.store.ts';
import { RunFollower } from './launches/run-follower.ts';
import { Planner } from './schedules/planner.ts';
import { SchedulesController } from './schedules/schedules.controller.ts';
import { SchedulesService } from './schedules/schedules.service.ts';
import { SchedulesStore } from './schedules/schedules.store.ts';
import { Artifacts } from './tasks/artifacts.ts';
import { TaskDriver } from './tasks/task-driver.ts';
import { TasksController } from './tasks/tasks.controller.ts';
import { TasksService } from './tasks/tasks.service.ts';
import { WorkflowDriver } from './workflows/workflow-driver.ts';
import { WorkflowRuns } from './workflows/workflow-runs.ts';
import { WorkflowsController } from './workflows/workflows.controller.ts';

@Module({
  imports: [TenancyModule],
  controllers: [
    AgentTasksController,
    DeliveriesController,
    HooksController,
    SchedulesController,
    TasksController,
    WorkflowsController,
    documentController(hooks, { put: false }),
    documentController(projects),
    documentController(subscriptions),
    documentController(workflows, { put: false }),
  ],
  providers: [
    Agenda,
    AgendaStore,
    Artifacts,
    Courier,
    Egress,
    HookReceiver,
    HooksStore,
    Jobs,
    Launcher,
    LaunchesStore,
    OutboxStore,
    Planner,
    RunFollower,
    SchedulesService,
    SchedulesStore,
    TaskDriver,
    TasksService,
    WorkflowDriver,
    WorkflowRuns,
  ],
})
export class SchedulerModule {}
