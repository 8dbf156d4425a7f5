import { Injectable } from '@nestjs/common';
import type { HookReceipt } from '@tenon/contracts';
import { acrossOwners, callIn, Database, type Prisma, type Transaction } from '@tenon/database';
import type { LaunchRow, NewLaunch, Plan } from '../launches/launch.ts';

export interface Arrival {
  tenant: string;
  hook: string;
  keys: string[];
  /** The task, given the keys that are new. */
  launchOf(fresh: ReadonlySet<string>): Promise<NewLaunch>;
  /** The plan of a waiting task with the new one merged in, or undefined if they must stay apart. */
  merge?(waiting: Plan, arriving: Plan): Promise<Plan | undefined>;
}

@Injectable()
export class HooksStore {
  constructor(private readonly database: Database) {}

  findByPath(path: string): Promise<{ tenant: string; name: string } | null> {
    return this.database.lookup('hook_at_path', { path });
  }

  /** Records a delivery with its task. The scope is the tenant's, since a hook may have had another owner before. */
  receive(arrival: Arrival): Promise<HookReceipt> {
    const { tenant, hook, keys } = arrival;
    return this.database.transaction(acrossOwners(tenant), async (tx) => {
      // One delivery at a time for each hook, so that two copies of one cannot both be new.
      await callIn(tx, 'lock_lane', { owner: 'hook', lane: hook });
      const seen = await tx.hookReceipt.findMany({
        where: { key: { in: keys } },
        orderBy: { launch_id: 'desc' },
      });
      const fresh = new Set(keys).difference(new Set(seen.map(({ key }) => key)));
      if (seen[0] && fresh.size === 0) {
        const { launch_id: id } = seen[0];
        const run_id =
          (await tx.launch.findFirst({ where: { id }, select: { run_id: true } }))?.run_id ?? null;
        return { accepted: true, duplicate: true, merged: false, task_id: id, run_id };
      }

      const launch = await arrival.launchOf(fresh);
      const joined = await joinWaiting(tx, arrival, launch);
      const task_id = joined ?? (await callIn<LaunchRow>(tx, 'add_launch', { launch })).id;
      await tx.hookReceipt.createMany({
        data: [...fresh].map((key) => ({ tenant_id: tenant, key, launch_id: task_id })),
      });
      return { accepted: true, duplicate: false, merged: joined !== undefined, task_id, run_id: null };
    });
  }
}

/** Only a task that is behind another can be changed: while the lane is locked, nothing can start it. */
async function joinWaiting(
  tx: Transaction,
  arrival: Arrival,
  launch: NewLaunch,
): Promise<string | undefined> {
  const { owner, lane } = launch;
  if (!arrival.merge || !lane) return undefined;
  await callIn(tx, 'lock_lane', { owner, lane });
  const waiting = await tx.launch.findFirst({
    where: { owner, lane, ended_at: null, due_at: null },
    orderBy: { created_at: 'desc' },
  });
  const plan = waiting && (await arrival.merge(waiting.plan as unknown as Plan, launch.plan));
  if (!plan) return undefined;
  await tx.launch.updateMany({
    where: { id: waiting.id },
    data: { plan: plan as unknown as Prisma.InputJsonObject },
  });
  return waiting.id;
}
