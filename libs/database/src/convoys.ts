import { DatabaseError } from 'pg';
import { Pipeline, type Statement } from './pipeline.ts';

const mostCalls = 24;
/** However long the convoy before it takes, a call waits no longer than this to leave. */
const longestWaitMs = 10;

/**
 * A convoy locks several sessions in no fixed order. Well within the second after which Postgres would call
 * that a deadlock and pick a victim, it gives way, and so it also holds up no call behind a blocked one.
 */
const giveWay: Statement = {
  name: 'give_way',
  text: `select set_config('lock_timeout', '100ms', true)`,
  values: [],
};

interface Call extends PromiseWithResolvers<string | null> {
  statement: Statement;
}

interface Lane {
  waiting: Call[];
  underWay: number;
  timer?: NodeJS.Timeout;
}

/**
 * Gives one commit to the calls that a tenant makes while its last are under way. An idle tenant's call
 * leaves at once. A busy one's would take its claim lock in turn anyway, each for the length of a flush.
 */
export class Convoys {
  private readonly lanes = new Map<string, Lane>();

  constructor(private readonly send: (pipeline: Pipeline) => Promise<void>) {}

  join(tenant: string, statement: Statement): Promise<string | null> {
    const lane = this.lanes.get(tenant) ?? { waiting: [], underWay: 0 };
    const call = { statement, ...Promise.withResolvers<string | null>() };
    this.lanes.set(tenant, lane);
    lane.waiting.push(call);
    if (lane.underWay === 0 || lane.waiting.length === mostCalls) void this.leave(tenant, lane);
    else lane.timer ??= setTimeout(() => void this.leave(tenant, lane), longestWaitMs);
    return call.promise;
  }

  private async leave(tenant: string, lane: Lane): Promise<void> {
    clearTimeout(lane.timer);
    lane.timer = undefined;
    lane.underWay++;
    await this.travel(lane.waiting.splice(0));
    if (--lane.underWay > 0) return;
    if (lane.waiting.length > 0) void this.leave(tenant, lane);
    else this.lanes.delete(tenant);
  }

  private async travel(calls: Call[]): Promise<void> {
    const lead = calls.length > 1 ? [giveWay] : [];
    const pipeline = new Pipeline([...lead, ...calls.map(({ statement }) => statement)]);
    try {
      await this.send(pipeline);
      calls.forEach((call, index) => call.resolve(pipeline.results[lead.length + index] ?? null));
    } catch (error) {
      // The server refused before the last result, and so before the commit: none of the calls has happened.
      const undone = error instanceof DatabaseError && pipeline.results.length <= calls.length;
      if (undone && calls.length > 1) await Promise.all(calls.map((call) => this.travel([call])));
      else for (const call of calls) call.reject(error);
    }
  }
}
