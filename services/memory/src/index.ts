import { startOnBus } from '@tenon/bus';
import type { StartService } from '@tenon/runtime';
import { MemoryModule } from './memory.module.ts';

export const start: StartService = (environment) =>
  startOnBus(MemoryModule, { service: 'memory' }, environment);
