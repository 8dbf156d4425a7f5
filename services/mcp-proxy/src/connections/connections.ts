import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { McpLinkRef, McpTarget } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { repeat, sha256 } from '@tenon/runtime';
import { ProxySettings } from '../settings.ts';
import { Commands } from '../transports/commands.ts';
import { Connection } from './connection.ts';
import { Fault } from './faults.ts';

/** Every connection of this proxy: one for each link and credential, opened on demand, closed when idle. */
@Injectable()
export class Connections implements OnModuleInit, OnModuleDestroy {
  private readonly all = new Map<string, Connection>();
  private stopSweeping?: () => Promise<void>;

  constructor(
    private readonly settings: ProxySettings,
    private readonly egress: Egress,
    private readonly commands: Commands,
  ) {}

  onModuleInit(): void {
    const { idleMs } = this.settings;
    this.stopSweeping = repeat('closing idle MCP connections', Math.min(idleMs, 5000), () =>
      this.remove((connection) => !connection.busy && Date.now() - connection.usedAt > idleMs),
    );
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopSweeping?.();
    await Promise.all([...this.all.values()].map((connection) => connection.close()));
  }

  to(target: McpTarget): Connection {
    const { tenant, link, server, egress_allow, oauth } = target;
    const key = `${tenant}/${link}/${sha256(JSON.stringify([server, egress_allow, oauth?.grant]))}`;
    const connection = this.all.get(key) ?? this.add(key, target);
    connection.use(target);
    return connection;
  }

  /** Calls under way may end first. The next one gets a new connection. */
  retire({ tenant, link }: McpLinkRef): Promise<void> {
    return this.remove(({ target }) => target.tenant === tenant && target.link === link);
  }

  async erase(link: McpLinkRef): Promise<void> {
    await this.remove(
      ({ target }) => target.tenant === link.tenant && target.link === link.link,
      (connection) => connection.close(),
    );
    await this.commands.erase(link);
  }

  private add(key: string, target: McpTarget): Connection {
    // The link's definition or credential has changed. Its old process may hold locks in the same folder.
    const retired = this.retire(target);
    const connection: Connection = new Connection(target, async (surroundings) => {
      await Promise.all([retired, this.makeRoomFor(connection)]);
      const { dial } = await import('../transports/dial.ts');
      return dial({ ...surroundings, egress: this.egress, commands: this.commands });
    });
    this.all.set(key, connection);
    return connection;
  }

  /** At a cap, the connection that has been idle longest gives way. A tenant at its own cap displaces no other. */
  private async makeRoomFor(newcomer: Connection): Promise<void> {
    const open = [...this.all.values()].filter((other) => other !== newcomer && other.holdsPlace);
    const own = open.filter(({ target }) => target.tenant === newcomer.target.tenant);
    const rivals = own.length >= this.settings.tenantConnections ? own : open;
    if (rivals === open && open.length < this.settings.connections) return;
    const [idlest] = rivals.filter(({ busy }) => !busy).toSorted((a, b) => a.usedAt - b.usedAt);
    if (idlest) return this.remove((connection) => connection === idlest);
    const limit = rivals === own ? 'TENON_MCP_TENANT_CONNECTIONS' : 'TENON_MCP_CONNECTIONS';
    throw new Fault(
      'unreachable',
      `All MCP connections are in use. Try again, or have the operator raise ${limit}.`,
    );
  }

  private async remove(
    chosen: (connection: Connection) => boolean,
    end: (connection: Connection) => Promise<void> = (connection) => connection.retire(),
  ): Promise<void> {
    const removed = [...this.all].filter(([, connection]) => chosen(connection));
    for (const [key] of removed) this.all.delete(key);
    await Promise.all(removed.map(([, connection]) => end(connection)));
  }
}
