import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { channelNews, cleanJson, TenonError } from '@tenon/contracts';
import { randomToken } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import type { Inbound } from '../line.ts';
import { type Channel, Lines } from '../lines.ts';
import { TurnsStore } from './turns.store.ts';

/** A hook's path is hexadecimal, so telling the two apart takes no query. */
const prefix = '/in/chat';

export function newChannelPath(): string {
  return prefix + randomToken();
}

export function isChannelPath(path: string): boolean {
  return path.startsWith(prefix);
}

/** Stores what a platform sends, on any gateway, and tells the one that holds the channel. */
@Injectable()
export class Reception {
  constructor(
    private readonly turns: TurnsStore,
    private readonly configs: ConfigsStore,
    private readonly lines: Lines,
    private readonly bus: Bus,
  ) {}

  async accept(
    path: string,
    request: { headers: IncomingHttpHeaders; body: Buffer },
  ): Promise<object | void> {
    const found = await this.turns.findChannel(path);
    const config = found && (await this.configs.at(found.tenant, found.config_version));
    const channel = config && (await this.lines.open(config, found.name));
    if (!channel?.line.accept) throw new TenonError('not_found', 'Nothing receives at this path.');
    return channel.line.accept(request, (event) => this.receive(channel, event));
  }

  async receive({ config, spec }: Channel, event: Inbound): Promise<void> {
    if (config.tenant.status !== 'active') throw new TenonError('forbidden', 'This tenant is suspended.');
    if (spec.enabled && (await this.turns.add(config.id, spec, cleanJson(event))))
      this.bus.publish(channelNews, { tenant: config.id, name: spec.name });
  }
}
