import { Injectable } from '@nestjs/common';
import { agents, notFound, PermissionMode, TenonError } from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';

@Injectable()
export class SessionModes {
  constructor(private readonly configs: ConfigsStore) {}

  /** Only to tell the caller: a call must pass the agent's mode too, also if that is tightened later. */
  async check(tenant: string, agentName: string, mode: PermissionMode): Promise<void> {
    const config = await this.configs.latest(tenant);
    const loosest = (config.all(agents).get(agentName) ?? notFound('agent', agentName)).permissions.mode;
    if (PermissionMode.options.indexOf(mode) >= PermissionMode.options.indexOf(loosest)) return;
    throw new TenonError(
      'forbidden',
      `permissions.mode: a session may only tighten its agent's mode, which is "${loosest}", and "${mode}" is looser.`,
    );
  }
}
