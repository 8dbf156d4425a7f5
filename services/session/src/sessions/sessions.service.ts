import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  agents,
  type Caller,
  type forkSession,
  type InputOf,
  type NewEvent,
  newId,
  type NewSession,
  ownerOf,
  qualifyModel,
  scopeOf,
  type Session,
  TenonError,
  textOf,
  toParts,
  type updateSession,
  workerSignals,
} from '@tenon/contracts';
import { DocumentsStore } from '@tenon/tenancy';
import { SessionModes } from '../permissions/session-modes.ts';
import { WorkspacesService } from '../workspaces/workspaces.service.ts';
import { SessionsStore, toSession } from './sessions.store.ts';

@Injectable()
export class SessionsService {
  constructor(
    private readonly store: SessionsStore,
    private readonly workspaces: WorkspacesService,
    private readonly modes: SessionModes,
    private readonly documents: DocumentsStore,
    private readonly bus: Bus,
  ) {}

  async create(
    caller: Caller,
    { messages, group, permissions, ...fields }: NewSession,
    id: string = newId('ses'),
  ): Promise<Session> {
    if (permissions?.mode) await this.modes.check(caller.tenant, fields.agent, permissions.mode);
    const session = {
      ...fields,
      id,
      owner: ownerOf(caller, group),
      permission_mode: permissions?.mode,
      model: await this.qualify(caller, fields.model),
    };
    return this.store.create(scopeOf(caller), session, messages.map(toSeedEvent));
  }

  async update(
    caller: Caller,
    id: string,
    { permissions, ...changes }: InputOf<typeof updateSession>['body'],
  ): Promise<Session> {
    if (permissions?.mode) {
      const { agent } = await this.store.get(scopeOf(caller), id);
      await this.modes.check(caller.tenant, agent, permissions.mode);
    }
    if (changes.revision) {
      const { agent } = await this.store.get(scopeOf(caller), id);
      if (!(await this.documents.find(agents, caller.tenant, agent, changes.revision)))
        throw new TenonError('not_found', `The agent "${agent}" has no revision ${changes.revision}.`);
    }
    return this.store.update(scopeOf(caller), id, {
      ...changes,
      permission_mode: permissions && permissions.mode,
      model: await this.qualify(caller, changes.model),
    });
  }

  async delete(caller: Caller, id: string): Promise<void> {
    const { active_run_id } = await this.store.delete(scopeOf(caller), id);
    if (active_run_id)
      this.bus.publish(workerSignals, {
        type: 'cancel',
        tenant: caller.tenant,
        session_id: id,
        run_id: active_run_id,
      });
  }

  async fork(caller: Caller, id: string, options: InputOf<typeof forkSession>['body']): Promise<Session> {
    const scope = scopeOf(caller);
    const fork = await this.store.fork(scope, id, options);
    try {
      if (fork.workspace === null) await this.workspaces.copy({ ...fork, id }, fork);
    } catch (error) {
      await this.store.delete(scope, fork.id);
      throw error;
    }
    return toSession(fork);
  }

  private async qualify(
    { tenant }: Caller,
    model: string | null | undefined,
  ): Promise<string | null | undefined> {
    return model ? this.bus.call(qualifyModel, { tenant, model, field: 'model' }) : model;
  }
}

function toSeedEvent({ role, content }: NewSession['messages'][number]): NewEvent {
  const parts = toParts(content);
  const message = { message_id: newId('msg'), text: textOf(parts) };
  if (role === 'user') return { type: 'message.user', data: { ...message, parts } };
  return { type: 'message.assistant', data: { ...message, parts: [{ type: 'text', text: message.text }] } };
}
