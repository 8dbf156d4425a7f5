import { Module } from '@nestjs/common';
import { Egress } from '@tenon/egress';
import { Sandbox } from '@tenon/sandbox';
import { CallsController } from './calls/calls.controller.ts';
import { CallsService } from './calls/calls.service.ts';
import { Journal } from './calls/journal.ts';
import { Checkpoints } from './checkpoints/checkpoints.ts';
import { Commands } from './commands/commands.ts';
import { IsolatedController } from './commands/isolated.controller.ts';
import { TransferController } from './files/transfer.controller.ts';
import { PatchesController } from './patches/patches.controller.ts';
import { Patches } from './patches/patches.ts';
import { ProjectShell } from './projects/project-shell.ts';
import { ProjectsController } from './projects/projects.controller.ts';
import { Setups } from './projects/setups.ts';
import { Sources } from './projects/sources.ts';
import { WebController } from './web/web.controller.ts';
import { CandidatesController } from './workspaces/candidates.controller.ts';
import { Quota } from './workspaces/quota.ts';
import { Resources } from './workspaces/resources.ts';
import { Volume } from './workspaces/volume.ts';
import { WorkspacesController } from './workspaces/workspaces.controller.ts';

@Module({
  controllers: [
    CallsController,
    CandidatesController,
    IsolatedController,
    PatchesController,
    ProjectsController,
    TransferController,
    WebController,
    WorkspacesController,
  ],
  providers: [
    CallsService,
    Journal,
    Volume,
    Checkpoints,
    Commands,
    Patches,
    ProjectShell,
    Setups,
    Sources,
    Quota,
    Resources,
    Sandbox,
    Egress,
  ],
})
export class ToolExecutorModule {}
