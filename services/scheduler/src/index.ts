import { startOnBus } from '@tenon/bus';
import type { StartService } from '@tenon/runtime';
import { SchedulerModule } from './scheduler.module.ts';

export const start: StartService = (environment) =>
  startOnBus(SchedulerModule, { service: 'scheduler' }, environment);
