import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import type { Caller, Plane } from '@tenon/contracts';
import { acrossOwners, callIn, Database, tenantOnly } from '@tenon/database';

export interface Erasure {
  tenant: string;
  subject: 'tenant' | `user:${string}`;
  /** True once only the second purge is left. */
  purged?: boolean;
}

export interface Draining {
  running: { session_id: string; run_id: string }[];
  drained: boolean;
}

export interface WorkspacePlace {
  id: string;
  plane: Plane;
  executor: string;
}

/** The transactions are in prisma/functions/erasure.sql. */
@Injectable()
export class ErasuresStore {
  constructor(private readonly database: Database) {}

  /** False if there is no such subject. */
  begin(caller: Caller, { tenant, subject }: Erasure): Promise<boolean> {
    return this.database.transaction(tenantOnly(tenant), async (tx) => {
      const begun = await callIn<boolean>(tx, 'begin_erasure', { subject });
      if (begun && subject !== 'tenant') await audit(tx, caller, 'user.erase', subject.slice('user:'.length));
      return begun;
    });
  }

  drain({ tenant, subject }: Erasure): Promise<Draining> {
    return this.database.call(acrossOwners(tenant), 'drain_erasure', { subject });
  }

  purge({ tenant, subject }: Erasure): Promise<void> {
    return this.database.call(acrossOwners(tenant), 'purge_erasure', { subject });
  }

  sweep(): Promise<Erasure[]> {
    return this.database.lookup('sweep_lifecycle');
  }

  /** Commits at once, so that the files are removed even if their importer dies. */
  async stage(tenant: string, { id, plane, executor }: WorkspacePlace): Promise<void> {
    await this.database.transaction(
      tenantOnly(tenant),
      (tx) => tx.$executeRaw`insert into staged_workspaces values (${tenant}, ${id}, ${plane}, ${executor})`,
    );
  }

  discardedWorkspaces(tenant: string, after: string): Promise<WorkspacePlace[]> {
    return this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.discardedWorkspace.findMany({ where: { id: { gt: after } }, orderBy: { id: 'asc' }, take: 20 }),
    ) as Promise<WorkspacePlace[]>;
  }

  async forgetWorkspaces(tenant: string, ids: string[]): Promise<void> {
    await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.discardedWorkspace.deleteMany({ where: { id: { in: ids } } }),
    );
  }
}
