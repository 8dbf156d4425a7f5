import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  countCheckedLessons,
  countRecalledLessons,
  findLessons,
  type InputOf,
  type InSession,
  learnLesson,
  type Lesson,
  lessonLimits,
  type Reply,
  type Scope,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { readableInSession } from '../memories/scopes.ts';
import { queryTermsOf, termsOf } from '../text/terms.ts';
import { LessonsStore } from './lessons.store.ts';

/** What sessions ask for. Each learns into its owner's scope, and never into the team's. */
@Controller()
export class LearningController {
  constructor(
    private readonly store: LessonsStore,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(findLessons)
  async find(request: InputOf<typeof findLessons>): Reply<typeof findLessons> {
    const { caller, owner, to, like, limit } = request;
    const scope = to === 'recall' ? await this.readable(request) : { tenant: caller.tenant, owners: [owner] };
    const { data } = await this.store.list(scope, {
      limit: lessonLimits.inScope * scope.owners.length,
      status: to === 'recall' ? 'active' : undefined,
    });
    return data.length > limit ? closest(data, like).slice(0, limit) : data;
  }

  @Handle(learnLesson)
  learn({ caller, owner, ...learned }: InputOf<typeof learnLesson>): Reply<typeof learnLesson> {
    return this.store.learn(caller, owner, learned);
  }

  @Handle(countRecalledLessons)
  async recalled(request: InputOf<typeof countRecalledLessons>): Reply<typeof countRecalledLessons> {
    await this.store.countRecalled(await this.readable(request), request.ids);
  }

  @Handle(countCheckedLessons)
  async checked(request: InputOf<typeof countCheckedLessons>): Reply<typeof countCheckedLessons> {
    await this.store.countChecked(await this.readable(request), request);
  }

  private async readable({ caller, owner, config_version = 0 }: InSession): Promise<Scope> {
    return readableInSession(owner, await this.configs.at(caller.tenant, config_version));
  }
}

/** By shared words, then by how well each has proved itself. Ties keep their order. */
function closest(lessons: Lesson[], like: string): Lesson[] {
  const wanted = queryTermsOf(like);
  return lessons
    .map((lesson) => ({
      lesson,
      shared: [...new Set(termsOf(lesson.text))].reduce((sum, term) => sum + (wanted.get(term) ?? 0), 0),
      proven: lesson.followed + lesson.confirmed,
    }))
    .toSorted((a, b) => b.shared - a.shared || b.proven - a.proven)
    .map(({ lesson }) => lesson);
}
