import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  createSession,
  deleteSession,
  forkSession,
  getSession,
  type InputOf,
  listEvents,
  listSessions,
  type Reply,
  scopeOf,
  updateSession,
} from '@tenon/contracts';
import { SessionsService } from './sessions.service.ts';
import { SessionsStore } from './sessions.store.ts';

@Controller()
export class SessionsController {
  constructor(
    private readonly sessions: SessionsService,
    private readonly store: SessionsStore,
  ) {}

  @Handle(createSession)
  create({ caller, body }: InputOf<typeof createSession>): Reply<typeof createSession> {
    return this.sessions.create(caller, body);
  }

  @Handle(listSessions)
  list({ caller, query }: InputOf<typeof listSessions>): Reply<typeof listSessions> {
    return this.store.list(scopeOf(caller), query, caller.token?.agents);
  }

  @Handle(getSession)
  get({ caller, params }: InputOf<typeof getSession>): Reply<typeof getSession> {
    return this.store.get(scopeOf(caller), params.id);
  }

  @Handle(updateSession)
  update({ caller, params, body }: InputOf<typeof updateSession>): Reply<typeof updateSession> {
    return this.sessions.update(caller, params.id, body);
  }

  @Handle(deleteSession)
  delete({ caller, params }: InputOf<typeof deleteSession>): Reply<typeof deleteSession> {
    return this.sessions.delete(caller, params.id);
  }

  @Handle(forkSession)
  fork({ caller, params, body }: InputOf<typeof forkSession>): Reply<typeof forkSession> {
    return this.sessions.fork(caller, params.id, body);
  }

  @Handle(listEvents)
  events({ caller, params, query }: InputOf<typeof listEvents>): Reply<typeof listEvents> {
    return this.store.events(scopeOf(caller), params.id, query.cursor ?? query.after, query.limit);
  }
}
