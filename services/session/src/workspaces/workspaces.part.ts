import type { SessionPart } from '../features/features.ts';
import { RewindController } from './rewind.controller.ts';
import { RewindStore } from './rewind.store.ts';
import { WorkspaceTools } from './workspace-tools.ts';
import { WorkspacesService } from './workspaces.service.ts';
import { WorkspacesStore } from './workspaces.store.ts';

export const workspacesPart: SessionPart = {
  controllers: [RewindController],
  providers: [WorkspacesService, WorkspacesStore, RewindStore],
  features: [WorkspaceTools],
};
