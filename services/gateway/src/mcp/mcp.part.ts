import type { Part } from '@tenon/runtime';
import { AuthorizationController } from './authorization.controller.ts';
import { McpRuns } from './mcp-runs.ts';
import { McpController } from './mcp.controller.ts';
import { PublicAddress } from './public-address.ts';

export const mcpPart: Part = {
  controllers: [AuthorizationController, McpController],
  providers: [McpRuns, PublicAddress],
};
