import type { SessionPart } from '../features/features.ts';
import { WorkspaceTools } from './workspace-tools.ts';
import { WorkspacesService } from './workspaces.service.ts';
import { WorkspacesStore } from './workspaces.store.ts';

export const workspacesPart: SessionPart = {
  providers: [WorkspacesService, WorkspacesStore],
  features: [WorkspaceTools],
};
