import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  countCheckedLessons,
  countRecalledLessons,
  findLessons,
  type Lesson,
  messageOf,
} from '@tenon/contracts';
import { log } from '@tenon/runtime';
import type { Feature } from '../../loop/feature.ts';
import { eventsOf, standing } from '../../loop/history.ts';
import type { Completion, HistoryEvent, RunContext } from '../../loop/run.ts';
import { inSession } from '../../memory/in-session.ts';
import { aside } from '../aside.ts';
import { taskOf } from '../evidence.ts';
import { Judge, type Judged } from '../judge.ts';
import { modeOf } from '../modes.ts';
import { type LessonsOptions, lessonsOptions, waitAfterTurn } from './options.ts';
import { applied, at, recall } from './points.ts';
import { workIn } from './turn.ts';

const source = 'lessons';
const heading = 'Lessons from earlier work. Follow those that apply, unless the user now asks otherwise.';
const bullet = '\n- ';

/** Brings lessons into a new turn, and afterwards counts which were followed. */
@Injectable()
export class LessonRecall implements Feature {
  constructor(
    private readonly judge: Judge,
    private readonly bus: Bus,
  ) {}

  async beforeModel(run: RunContext): Promise<undefined> {
    const options = run.config.keepsLessons && lessonsOptions(run);
    if (!options || options.max_recalled === 0) return;
    const mode = modeOf(run, recall.id);
    if (mode === 'off' || eventsOf(run, 'message.assistant').length > 0 || recalledIn(run).length > 0) return;

    const task = taskOf(run);
    const told = lessonsIn(standing(run.history).events);
    if (mode === 'shadow') {
      aside(run, (watched) => this.choose(watched, options, task, told));
      return;
    }
    const lessons = await this.choose(run, options, task, told).catch((error: unknown) => {
      run.signal.throwIfAborted();
      log.warn({ run: run.id, cause: messageOf(error) }, 'went on without lessons');
      return [];
    });
    if (lessons.length === 0) return;
    const text = [heading, ...lessons.map((lesson) => lesson.text)].join(bullet);
    run.record({ type: 'context.added', data: { source, text: run.config.redact(text) } });
    const ids = lessons.map(({ id }) => id);
    aside(run, () => this.bus.call(countRecalledLessons, { ...inSession(run), ids }));
  }

  conclude(run: RunContext, { output }: Completion): undefined {
    const options = run.config.keepsLessons && lessonsOptions(run);
    const lessons = options ? recalledIn(run) : [];
    if (!options || lessons.length === 0) return;
    const work = workIn(run, output);
    aside(run, async (ended) => {
      const found = await this.judge.decide(ended, applied, { work, lessons }, waitAfterTurn(ended, options));
      if (!found) return;
      await this.bus.call(countCheckedLessons, {
        ...inSession(ended),
        run: ended.id,
        followed: at(lessons, found.followed),
        ignored: at(lessons, found.ignored),
        retire_after: options.retire_after,
      });
    });
  }

  /** The search and the judge share one wait. What the model has been `told` is still before it. */
  private async choose(
    run: Judged,
    { max_candidates, max_recalled, wait_ms }: LessonsOptions,
    task: ReturnType<typeof taskOf>,
    told: string[],
  ): Promise<Lesson[]> {
    const deadline = Date.now() + wait_ms;
    const like = [task.goal, task.requests.at(-1)].join('\n');
    const found = await this.bus.call(
      findLessons,
      { ...inSession(run), to: 'recall', like, limit: max_candidates },
      { signal: run.signal, timeoutMs: wait_ms },
    );
    const fresh = found.filter(({ text }) => !told.includes(text));
    const input = { task, lessons: fresh.map(({ text }) => text), most: max_recalled };
    return at(fresh, await this.judge.decide(run, recall, input, Math.max(deadline - Date.now(), 1)));
  }
}

function recalledIn(run: RunContext): string[] {
  return lessonsIn(eventsOf(run, 'context.added'));
}

function lessonsIn(events: HistoryEvent[]): string[] {
  return events.flatMap(({ type, data }) =>
    type === 'context.added' && data.source === source ? data.text.split(bullet).slice(1) : [],
  );
}
