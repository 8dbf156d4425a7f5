import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { type McpCommand, type McpLinkRef, type McpTarget, TenonError } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { Environment } from '@tenon/runtime';
import { makeCommandFolder, removeFolder, type RunningCommand, Sandbox } from '@tenon/sandbox';
import { Fault } from '../connections/faults.ts';
import { ProxySettings } from '../settings.ts';
import { browserLauncher } from './browser.ts';

/** Starts tenants' stdio servers in the sandbox. A link's two folders outlast its processes. */
@Injectable()
export class Commands implements OnApplicationShutdown {
  /** Made at the first use, since it probes the kernel and opens a proxy of its own. */
  private sandbox?: Sandbox;

  constructor(
    private readonly environment: Environment,
    private readonly egress: Egress,
    private readonly settings: ProxySettings,
  ) {}

  async onApplicationShutdown(): Promise<void> {
    await this.sandbox?.onModuleDestroy();
  }

  async start(target: McpTarget): Promise<RunningCommand> {
    const { command, args, env, hosts, browser } = target.server as McpCommand;
    const folder = this.settings.folderOf(target);
    const data = { path: join(folder, 'data'), at: '/data', writable: true };
    const home = { path: join(folder, 'home'), at: '/home/mcp', writable: true };
    for (const { path } of [data, home]) await makeCommandFolder(path);
    this.sandbox ??= new Sandbox(this.environment, this.egress);
    try {
      return await this.sandbox.start({
        argv: [...(browser ? ['node', '-e', browserLauncher, '--'] : []), command, ...args],
        // Without `yes`, npx would ask its question on the stream that carries the protocol.
        env: { HOME: home, npm_config_yes: 'true', npm_config_update_notifier: 'false', ...env },
        mounts: [data, home],
        network: { hosts, egressAllow: target.egress_allow },
        interactive: true,
      });
    } catch (error) {
      throw error instanceof TenonError ? new Fault('unreachable', error.message) : error;
    }
  }

  erase(link: McpLinkRef): Promise<void> {
    return removeFolder(this.settings.folderOf(link));
  }
}
