import { Injectable } from '@nestjs/common';
import { type Page, type PageQuery, type Scope, toPage } from '@tenon/contracts';
import { acrossOwners, callIn, Database, pageOf, type Prisma, type Transaction } from '@tenon/database';
import type { ClaimedLaunch, Ending, LaunchRow, NewLaunch, Progress } from './launch.ts';

export interface Release extends Pick<LaunchRow, 'id' | 'claims'>, Omit<Progress, 'again_ms'> {
  due_at: Date;
}

export function scopeOfLaunch({ tenant_id, owner }: LaunchRow): Scope {
  return { tenant: tenant_id, owners: [owner] };
}

/** Returns the launch as it has ended, or undefined if another replica ended it first. */
export async function endLaunch(
  tx: Transaction,
  launch: LaunchRow,
  ending: Ending,
): Promise<LaunchRow | undefined> {
  const ended = { ...launch, output: null, error: null, ...ending, ended_at: new Date() };
  const first = await callIn<boolean>(tx, 'end_launch', { launch: { ...ended, plan: null } });
  return first ? ended : undefined;
}

/** The transactions are in prisma/functions/launches.sql. */
@Injectable()
export class LaunchesStore {
  constructor(private readonly database: Database) {}

  /** Returns the earlier launch, with its own id, if the source has one of that key. */
  add<Facts>(tenant: string, launch: NewLaunch): Promise<LaunchRow<Facts>> {
    return this.database.call({ tenant, owners: [launch.owner] }, 'add_launch', { launch });
  }

  claim(
    tenant: string,
    limit: number,
  ): Promise<{ launches: ClaimedLaunch[]; config_version: number | null; now: string }> {
    return this.database.call(acrossOwners(tenant), 'claim_launches', { limit });
  }

  release(tenant: string, launches: Release[]): Promise<void> {
    return this.database.call(acrossOwners(tenant), 'release_launches', { launches });
  }

  /** `tell` appends to the outbox, in the transaction that ends the launch. */
  end(
    launch: LaunchRow,
    ending: Ending,
    tell: (tx: Transaction, ended: LaunchRow) => Promise<void>,
  ): Promise<void> {
    return this.database.transaction(scopeOfLaunch(launch), async (tx) => {
      const ended = await endLaunch(tx, launch, ending);
      if (ended) await tell(tx, ended);
    });
  }

  async requestCancel(scope: Scope, which: { id: string } | { parent_id: string }): Promise<void> {
    await this.database.transaction(scope, (tx) =>
      tx.launch.updateMany({
        where: { ...which, ended_at: null, cancel_requested: false },
        data: { cancel_requested: true, woken: true, due_at: new Date() },
      }),
    );
  }

  /** Returns the revision that the run keeps to: this one, unless another replica chose first. */
  pinWorkflow(launch: LaunchRow, revision: number): Promise<number> {
    const { id } = launch;
    return this.database.transaction(scopeOfLaunch(launch), async (tx) => {
      await tx.launch.updateMany({
        where: { id, workflow_revision: null },
        data: { workflow_revision: revision },
      });
      return (await tx.launch.findFirst({ where: { id } }))?.workflow_revision ?? revision;
    });
  }

  /** Oldest first. */
  async find<Facts = Record<string, unknown>>(
    scope: Scope,
    where: Prisma.LaunchWhereInput,
  ): Promise<LaunchRow<Facts>[]> {
    const rows = await this.database.transaction(scope, (tx) =>
      tx.launch.findMany({ where, orderBy: { id: 'asc' } }),
    );
    return rows as unknown as LaunchRow<Facts>[];
  }

  async list<Facts, Item extends { id: string }>(
    scope: Scope,
    where: Prisma.LaunchWhereInput,
    page: PageQuery,
    toItem: (row: LaunchRow<Facts>) => Item,
  ): Promise<Page<Item>> {
    const query = pageOf(page, 'id', 'desc');
    const rows = await this.database.transaction(scope, (tx) =>
      tx.launch.findMany({ ...query, where: { ...query.where, ...where } }),
    );
    return toPage((rows as unknown as LaunchRow<Facts>[]).map(toItem), page.limit, ({ id }) => id);
  }
}
