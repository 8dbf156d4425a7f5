import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { Jobs } from '@tenon/jobs';
import { joinParts, type Part } from '@tenon/runtime';
import { TenancyModule } from '@tenon/tenancy';
import { accessPart } from './access/access.part.ts';
import { Authenticator } from './access/authenticator.ts';
import { KeysController } from './access/keys.controller.ts';
import { KeysStore } from './access/keys.store.ts';
import { UsersController } from './access/users.controller.ts';
import { AuditController } from './audit/audit.controller.ts';
import { AuditStore } from './audit/audit.store.ts';
import { ChainStore } from './audit/chain.store.ts';
import { Sealer } from './audit/sealer.ts';
import { channelsPart } from './channels/channels.part.ts';
import { commandsPart } from './commands/commands.part.ts';
import { compatiblePart } from './compatible/compatible.part.ts';
import { consolePart } from './console/console.part.ts';
import { filesPart } from './files/files.part.ts';
import { hooksPart } from './hooks/hooks.part.ts';
import { Router } from './http/router.ts';
import { joinPart } from './join/join.part.ts';
import { lifecyclePart } from './lifecycle/lifecycle.part.ts';
import { limitsPart } from './limits/limits.part.ts';
import { mcpPart } from './mcp/mcp.part.ts';
import { overviewPart } from './overview/overview.part.ts';
import { protocolsPart } from './protocols/protocols.part.ts';
import { HealthController } from './reference/health.controller.ts';
import { ReferenceController } from './reference/reference.controller.ts';
import { RunStreams } from './runs/run-streams.ts';
import { RunsController } from './runs/runs.controller.ts';
import { SocketController } from './runs/socket.controller.ts';
import { SecretsController } from './tenants/secrets.controller.ts';
import { SettingsController } from './tenants/settings.controller.ts';
import { TenantsController } from './tenants/tenants.controller.ts';

const core: Part = {
  controllers: [
    AuditController,
    HealthController,
    KeysController,
    ReferenceController,
    RunsController,
    SecretsController,
    SettingsController,
    SocketController,
    TenantsController,
    UsersController,
  ],
  providers: [AuditStore, Authenticator, ChainStore, Jobs, KeysStore, Router, RunStreams, Sealer],
};

@Module({
  imports: [DiscoveryModule, TenancyModule],
  ...joinParts([
    core,
    accessPart,
    channelsPart,
    commandsPart,
    compatiblePart,
    consolePart,
    filesPart,
    hooksPart,
    joinPart,
    lifecyclePart,
    limitsPart,
    mcpPart,
    overviewPart,
    protocolsPart,
  ]),
})
export class GatewayModule {}
