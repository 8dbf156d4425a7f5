import { Module } from '@nestjs/common';
import { Egress } from '@tenon/egress';
import { Calls } from './calls.ts';
import { Connections } from './connections/connections.ts';
import { ProxyController } from './proxy.controller.ts';
import { ProxySettings } from './settings.ts';
import { Commands } from './transports/commands.ts';

@Module({ controllers: [ProxyController], providers: [Calls, Commands, Connections, Egress, ProxySettings] })
export class McpProxyModule {}
