import { startOnBus } from '@tenon/bus';
import type { StartService } from '@tenon/runtime';
import { SessionModule } from './session.module.ts';

export const start: StartService = (environment) =>
  startOnBus(SessionModule, { service: 'session' }, environment);
