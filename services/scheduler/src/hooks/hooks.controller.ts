import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  hooks,
  type HookSpec,
  type InboundDelivery,
  type InputOf,
  listHookTasks,
  notFound,
  receiveHook,
  type Reply,
  rotateHookPath,
  TenonError,
} from '@tenon/contracts';
import { acrossOwners } from '@tenon/database';
import { randomToken } from '@tenon/runtime';
import { ConfigsStore, DocumentsStore, UsersStore } from '@tenon/tenancy';
import { toLaunch } from '../launches/launch.ts';
import { LaunchesStore } from '../launches/launches.store.ts';
import { checkDeliver, checkTarget } from '../launches/targets.ts';
import { conditionTemplate, variablesOf } from '../templates/templates.ts';
import { HookReceiver } from './hook-receiver.ts';

@Controller()
export class HooksController {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly configs: ConfigsStore,
    private readonly users: UsersStore,
    private readonly launches: LaunchesStore,
    private readonly receiver: HookReceiver,
  ) {}

  @Handle(receiveHook)
  receive(delivery: InboundDelivery): Reply<typeof receiveHook> {
    return this.receiver.receive(delivery);
  }

  @Handle(hooks.put)
  async put(request: InputOf<typeof hooks.put>): Reply<typeof hooks.put> {
    const { caller, body } = request;
    const config = await this.configs.latest(caller.tenant);
    checkTarget(config, body);
    checkDeliver(config, 'tenant', body.deliver);
    await checkTemplates(body);
    if (body.user) await this.users.get(caller.tenant, body.user);
    return this.documents.update(hooks, request, (current) => ({
      ...body,
      path: current?.path ?? newPath(),
    }));
  }

  @Handle(rotateHookPath)
  async rotate(request: InputOf<typeof rotateHookPath>): Reply<typeof rotateHookPath> {
    const { value } = await this.documents.update(hooks, request, (current) => ({
      ...(current ?? notFound('hook', request.params.name)),
      path: newPath(),
    }));
    return value;
  }

  @Handle(listHookTasks)
  async tasks({ caller, params, query }: InputOf<typeof listHookTasks>): Reply<typeof listHookTasks> {
    const { name } = await this.documents.get(hooks, caller.tenant, params.name);
    return this.launches.list(acrossOwners(caller.tenant), { source: `hooks/${name}` }, query, toLaunch);
  }
}

function newPath(): string {
  return `/in/${randomToken()}`;
}

async function checkTemplates({ prompt, session_key, delivery_id, ...hook }: HookSpec): Promise<void> {
  const templates = { prompt, session_key, delivery_id, if: hook.if && conditionTemplate(hook.if, 'if') };
  for (const [field, template = ''] of Object.entries(templates)) {
    for (const [root] of await variablesOf(template, field)) {
      if (root === 'payload' || root === 'event') continue;
      throw new TenonError(
        'invalid_request',
        `${field}: there is no "${String(root)}", only payload and event.`,
      );
    }
  }
}
