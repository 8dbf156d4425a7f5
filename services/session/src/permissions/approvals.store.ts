import { Injectable } from '@nestjs/common';
import {
  type Approval,
  type Caller,
  describeOwner,
  type EventData,
  type InputOf,
  type listApprovals,
  notFound,
  type Owner,
  type Page,
  type Resolution,
  type Scope,
  scopeOf,
  type StoredEvent,
  toPage,
} from '@tenon/contracts';
import { acrossOwners, Database, pageOf, type Prisma, type Rows } from '@tenon/database';

export interface DueApproval {
  tenant_id: string;
  id: string;
  owner: Owner;
  session_id: string;
}

/** The transactions that change an approval are in prisma/functions/approvals.sql. */
@Injectable()
export class ApprovalsStore {
  constructor(private readonly database: Database) {}

  async get(caller: Caller, id: string): Promise<Approval> {
    const [row] = await this.find(caller, { where: { id } });
    return toApproval(row ?? notFound('approval', id));
  }

  async list(caller: Caller, query: InputOf<typeof listApprovals>['query']): Promise<Page<Approval>> {
    const page = pageOf(query, 'id', 'desc');
    const where = { ...page.where, status: query.status, session_id: query.session_id };
    return toPage((await this.find(caller, { ...page, where })).map(toApproval), query.limit, ({ id }) => id);
  }

  /** For an approval that `get` has shown to this caller. */
  decide(
    caller: Caller,
    approval: Approval,
    resolution: Resolution,
    audited: object,
  ): Promise<StoredEvent[]> {
    const args = { session: approval.session_id, id: approval.id, resolution, audited };
    return this.database.call(reachOf(caller), 'decide_approval', args);
  }

  due(): Promise<DueApproval[]> {
    return this.database.lookup('due_approvals');
  }

  expire({ tenant_id, owner, session_id, id }: DueApproval): Promise<StoredEvent[]> {
    return this.database.call({ tenant: tenant_id, owners: [owner] }, 'expire_approval', {
      session: session_id,
      id,
    });
  }

  isGranted(scope: Scope, session: string, grant: string, roles: readonly string[]): Promise<boolean> {
    return this.database.call(scope, 'is_granted', { session, grant, roles });
  }

  private find(caller: Caller, query: Prisma.ApprovalFindManyArgs): Promise<Rows.Approval[]> {
    const OR = [{ owner: { in: [...scopeOf(caller).owners] } }, { requires_admin: true }];
    return this.database.transaction(reachOf(caller), (tx) =>
      tx.approval.findMany({ ...query, where: { ...query.where, OR } }),
    );
  }
}

/** An admin reaches other users' approvals, and `find` narrows those to the ones that require an admin. */
function reachOf(caller: Caller): Scope {
  return caller.role === 'admin' ? acrossOwners(caller.tenant) : scopeOf(caller);
}

function toApproval(row: Rows.Approval): Approval {
  const { approval_id: _id, ...question } = row.request as EventData<'approval.requested'>;
  return {
    id: row.id,
    session_id: row.session_id,
    run_id: row.run_id,
    ...describeOwner(row.owner),
    status: row.status as Approval['status'],
    ...question,
    resolution: row.resolution as Resolution | null,
    created_at: row.created_at.toISOString(),
    resolved_at: row.resolved_at?.toISOString() ?? null,
  };
}
