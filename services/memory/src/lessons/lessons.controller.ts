import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  addLesson,
  type Caller,
  deleteLesson,
  getLesson,
  type InputOf,
  listLessons,
  type Reply,
  TenonError,
  updateLesson,
} from '@tenon/contracts';
import type { Rows } from '@tenon/database';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { listedFor, ownerAt, readableBy } from '../memories/scopes.ts';
import { LessonsStore, toLesson } from './lessons.store.ts';

@Controller()
export class LessonsController {
  constructor(
    private readonly store: LessonsStore,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(addLesson)
  async add({ caller, body }: InputOf<typeof addLesson>): Reply<typeof addLesson> {
    const owner = ownerAt(caller, body);
    assertMayChange(caller, owner);
    return this.store.add(caller, owner, (await this.configs.latest(caller.tenant)).redact(body.text));
  }

  @Handle(listLessons)
  async list({ caller, query }: InputOf<typeof listLessons>): Reply<typeof listLessons> {
    return this.store.list(listedFor(caller, await this.configs.latest(caller.tenant), query), query);
  }

  @Handle(getLesson)
  async get({ caller, params }: InputOf<typeof getLesson>): Reply<typeof getLesson> {
    return toLesson(
      await this.store.get(readableBy(caller, await this.configs.latest(caller.tenant)), params.id),
    );
  }

  @Handle(updateLesson)
  async update({ caller, params, body }: InputOf<typeof updateLesson>): Reply<typeof updateLesson> {
    const config = await this.configs.latest(caller.tenant);
    const old = await this.changeable(caller, config, params.id);
    return this.store.update(caller, old, { ...body, text: body.text && config.redact(body.text) });
  }

  @Handle(deleteLesson)
  async delete({ caller, params }: InputOf<typeof deleteLesson>): Reply<typeof deleteLesson> {
    const config = await this.configs.latest(caller.tenant);
    await this.store.delete(caller, await this.changeable(caller, config, params.id));
  }

  private async changeable(caller: Caller, config: TenantConfig, id: string): Promise<Rows.Lesson> {
    const lesson = await this.store.get(readableBy(caller, config), id);
    assertMayChange(caller, lesson.owner);
    return lesson;
  }
}

/** Unlike a memory, a lesson is an instruction, and no user instructs another's agent. */
function assertMayChange({ user }: Caller, owner: string): void {
  if (owner === 'team' && user !== null)
    throw new TenonError('forbidden', 'Only a key that acts for no user can change the team’s lessons.');
}
