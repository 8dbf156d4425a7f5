import { startOnBus } from '@tenon/bus';
import type { StartService } from '@tenon/runtime';
import { ToolExecutorModule } from './tool-executor.module.ts';
import { Volume } from './workspaces/volume.ts';

export const start: StartService = (environment) => {
  const { plane, executorId } = new Volume(environment);
  return startOnBus(
    ToolExecutorModule,
    { service: 'tool-executor', plane, address: executorId },
    environment,
  );
};
