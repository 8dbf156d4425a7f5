import { Injectable } from '@nestjs/common';
import {
  channelKinds,
  type ChannelKinds,
  channels,
  type ChannelSpec,
  type Document,
  notFound,
  TenonError,
} from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { sha256 } from '@tenon/runtime';
import type { TenantConfig } from '@tenon/tenancy';
import { LRUCache } from 'lru-cache';
import type { Line, OpenLine } from './line.ts';
import { Network } from './network.ts';

/** A kind's code and its SDK are loaded when a tenant first uses it. */
const kinds: { [Kind in keyof ChannelKinds]: () => Promise<{ open: OpenLine<ChannelKinds[Kind]> }> } = {
  slack: () => import('./slack/slack-line.ts'),
  dingtalk: () => import('./dingtalk/dingtalk-line.ts'),
};

export interface Channel {
  config: TenantConfig;
  spec: Document<ChannelSpec>;
  /** The same object for as long as its settings stay the same. */
  line: Line;
}

@Injectable()
export class Lines {
  private readonly opened = new LRUCache<string, Line>({ max: 10_000 });

  constructor(private readonly egress: Egress) {}

  async open(config: TenantConfig, name: string): Promise<Channel> {
    const spec = config.all(channels).get(name) ?? notFound('channel', name);
    const revealed = config.reveal(channels, spec);
    for (const kind of channelKinds) {
      const settings = revealed[kind];
      if (settings) return { config, spec, line: await this.lineOf(config, name, kind, settings) };
    }
    throw new TenonError('invalid_request', `The channel "${name}" is of no known kind.`);
  }

  private async lineOf<Kind extends keyof ChannelKinds>(
    { id, tenant }: TenantConfig,
    name: string,
    kind: Kind,
    settings: ChannelKinds[Kind],
  ): Promise<Line> {
    const { open } = await kinds[kind]();
    const key = sha256(JSON.stringify([id, name, kind, settings, tenant.egress_allow]));
    const line = this.opened.get(key) ?? open(settings, new Network(this.egress, tenant.egress_allow));
    this.opened.set(key, line);
    return line;
  }
}
