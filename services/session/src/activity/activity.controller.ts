import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import {
  getTimeline,
  type InputOf,
  listActivity,
  listModelCalls,
  longestTimeline,
  type Reply,
} from '@tenon/contracts';
import { DecisionsStore } from '../judge/decisions.store.ts';
import { ActivityStore } from './activity.store.ts';
import { markedEvents, toTimeline } from './timeline.ts';

@Controller()
export class ActivityController {
  constructor(
    private readonly store: ActivityStore,
    private readonly decisions: DecisionsStore,
    private readonly bus: Bus,
  ) {}

  @Handle(listActivity)
  list({ caller, query }: InputOf<typeof listActivity>): Reply<typeof listActivity> {
    return this.store.list(caller, query);
  }

  @Handle(getTimeline)
  async timeline({ caller, params }: InputOf<typeof getTimeline>): Reply<typeof getTimeline> {
    const run = await this.store.get(caller, params.id);
    const [marks, modelCalls, decisions] = await Promise.all([
      this.store.marks(caller, run.id, markedEvents),
      this.bus.call(listModelCalls, { tenant: caller.tenant, run }),
      this.decisions.timelineOf(caller.tenant, run.id),
    ]);
    const rows = toTimeline(marks, modelCalls, decisions);
    return { ...run, timeline: rows.slice(0, longestTimeline), truncated: rows.length > longestTimeline };
  }
}
