import { join, resolve } from 'node:path';
import { Injectable } from '@nestjs/common';
import { type McpLinkRef, type Plane, PlaneVariable, TenonError } from '@tenon/contracts';
import { Environment, randomToken } from '@tenon/runtime';
import { z } from 'zod';

const count = z.coerce.number().int().min(1);

const ProxyVariables = z.object({
  TENON_VOLUME: z.string(),
  TENON_PLANE: PlaneVariable,
  TENON_MCP_IDLE_SECONDS: count.default(600),
  TENON_MCP_CONNECTIONS: count.default(256),
  TENON_MCP_TENANT_CONNECTIONS: count.default(32),
});

/** New with each process, like the connections and the outcomes of calls that it leads to. */
export const address: string = randomToken().slice(0, 16);

@Injectable()
export class ProxySettings {
  readonly plane: Plane;
  readonly idleMs: number;
  readonly connections: number;
  readonly tenantConnections: number;
  private readonly volume: string;

  constructor(environment: Environment) {
    const variables = environment.read(ProxyVariables);
    this.plane = variables.TENON_PLANE as Plane;
    this.idleMs = variables.TENON_MCP_IDLE_SECONDS * 1000;
    this.connections = variables.TENON_MCP_CONNECTIONS;
    this.tenantConnections = variables.TENON_MCP_TENANT_CONNECTIONS;
    this.volume = resolve(variables.TENON_VOLUME);
  }

  /** The one folder that a link's command can write to. */
  folderOf({ tenant, link }: McpLinkRef): string {
    if (!/^\w+\/\w+$/.test(`${tenant}/${link}`))
      throw new TenonError('invalid_request', 'That is not a link.');
    return join(this.volume, 'mcp', tenant, link);
  }
}
