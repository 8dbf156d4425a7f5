import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type ArtifactPage,
  type Caller,
  type InputOf,
  listEvents,
  readFile,
  type readTaskArtifact,
  type SessionEvent,
  TenonError,
  truncate,
} from '@tenon/contracts';
import { verificationOf } from './task-state.ts';
import { workerSessionOf } from './task-view.ts';
import { TasksService } from './tasks.service.ts';

type Text = Pick<ArtifactPage, 'content' | 'encoding'>;

/** The long parts of a task, in pages that fit a model's context. */
@Injectable()
export class Artifacts {
  constructor(
    private readonly tasks: TasksService,
    private readonly bus: Bus,
  ) {}

  async read({ caller, params: { id }, query }: InputOf<typeof readTaskArtifact>): Promise<ArtifactPage> {
    const { name, offset, limit } = query;
    const read = {
      patch: () => this.patch(caller, id),
      checks: () => this.checks(caller, id),
      events: () => this.events(caller, id),
    };
    const { content: whole, encoding } = await read[name]();
    // A page never ends in half a character, and is never empty for that reason.
    const content = truncate(whole.slice(offset), limit) || whole.slice(offset, offset + 2);
    const end = offset + content.length;
    return {
      content,
      encoding,
      offset,
      next_offset: end < whole.length ? end : null,
      total_chars: whole.length,
    };
  }

  private async patch(caller: Caller, id: string): Promise<Text> {
    const { ended_at, patch_file_id } = await this.tasks.get(caller, id);
    if (!ended_at) throw new TenonError('conflict', 'There is no patch until the task has ended.');
    if (!patch_file_id) return { content: '', encoding: 'utf-8' };
    const bytes = Buffer.from(
      (await this.bus.call(readFile, { caller, id: patch_file_id })).base64,
      'base64',
    );
    const encoding = isUtf8(bytes) ? 'utf-8' : 'base64';
    return { content: bytes.toString(encoding), encoding };
  }

  private async checks(caller: Caller, id: string): Promise<Text> {
    const { steps } = await this.tasks.rows(caller, id);
    const results = steps
      .filter(({ key }) => key.startsWith('check'))
      .flatMap((step, attempt) => verificationOf(step)?.checks.map((check) => ({ attempt, ...check })) ?? []);
    return { content: JSON.stringify(results, null, 2), encoding: 'utf-8' };
  }

  private async events(caller: Caller, id: string): Promise<Text> {
    const session = workerSessionOf((await this.tasks.rows(caller, id)).steps);
    const events: SessionEvent[] = [];
    for (let more = session !== null; more;) {
      const query = { after: events.at(-1)?.seq ?? 0, limit: 200 };
      const page = await this.bus.call(listEvents, {
        caller,
        params: { id: session ?? '' },
        query,
        body: undefined,
      });
      events.push(...page.data);
      more = page.next_cursor !== null;
    }
    const lines = events.map(({ type, at, data }) => `${JSON.stringify({ type, at, data })}\n`);
    return { content: lines.join(''), encoding: 'utf-8' };
  }
}
