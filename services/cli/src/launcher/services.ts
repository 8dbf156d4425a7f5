import type { ServiceName } from '@tenon/contracts';
import type { StartService } from '@tenon/runtime';

interface Service {
  plane: 'control' | 'tenant';
  load(this: void): Promise<{ start: StartService }>;
}

/** In the order in which they start. The gateway is last, so that nothing is missing once it answers. */
export const services = {
  'tool-executor': { plane: 'tenant', load: () => import('@tenon/tool-executor') },
  'mcp-proxy': { plane: 'tenant', load: () => import('@tenon/mcp-proxy') },
  'model-router': { plane: 'control', load: () => import('@tenon/model-router') },
  memory: { plane: 'control', load: () => import('@tenon/memory') },
  session: { plane: 'control', load: () => import('@tenon/session') },
  scheduler: { plane: 'control', load: () => import('@tenon/scheduler') },
  gateway: { plane: 'control', load: () => import('@tenon/gateway') },
} as Record<ServiceName, Service>;

export const serviceNames = Object.keys(services) as ServiceName[];
