import { startOnBus } from '@tenon/bus';
import type { StartService } from '@tenon/runtime';
import { ModelRouterModule } from './model-router.module.ts';

export const start: StartService = (environment) =>
  startOnBus(ModelRouterModule, { service: 'model-router' }, environment);
