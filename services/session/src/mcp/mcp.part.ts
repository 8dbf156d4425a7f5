import { Egress } from '@tenon/egress';
import type { SessionPart } from '../features/features.ts';
import { LinksStore } from './links.store.ts';
import { Authorizations } from './oauth/authorizations.ts';
import { Grants } from './oauth/grants.ts';
import { OfferController } from './offer.controller.ts';
import { Proxies } from './proxies.ts';
import { ServersController } from './servers.controller.ts';
import { ServersService } from './servers.service.ts';
import { McpCalls } from './tools/mcp-calls.ts';
import { McpTools } from './tools/mcp-tools.ts';
import { Upstreams } from './upstreams.ts';

export const mcpPart: SessionPart = {
  controllers: [OfferController, ServersController],
  providers: [Authorizations, Egress, Grants, LinksStore, McpCalls, Proxies, ServersService, Upstreams],
  features: [McpTools],
};
