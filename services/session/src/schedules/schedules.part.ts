import type { SessionPart } from '../features/features.ts';
import { LaunchedRunsController } from './launched-runs.controller.ts';
import { ScheduleTools } from './schedule-tools.ts';
import { WorkflowTools } from './workflow-tools.ts';

export const schedulesPart: SessionPart = {
  controllers: [LaunchedRunsController],
  features: [ScheduleTools, WorkflowTools],
};
