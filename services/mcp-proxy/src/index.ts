import { startOnBus } from '@tenon/bus';
import type { StartService } from '@tenon/runtime';
import { McpProxyModule } from './mcp-proxy.module.ts';
import { address, ProxySettings } from './settings.ts';

export const start: StartService = (environment) => {
  const { plane } = new ProxySettings(environment);
  return startOnBus(McpProxyModule, { service: 'mcp-proxy', plane, address }, environment);
};
