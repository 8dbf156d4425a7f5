import type { SessionPart } from '../features/features.ts';
import { ApprovalsController } from './approvals.controller.ts';
import { ApprovalsService } from './approvals.service.ts';
import { ApprovalsStore } from './approvals.store.ts';
import { Permissions } from './permissions.ts';
import { SessionModes } from './session-modes.ts';

export const permissionsPart: SessionPart = {
  controllers: [ApprovalsController],
  providers: [ApprovalsService, ApprovalsStore, SessionModes],
  features: [Permissions],
};
