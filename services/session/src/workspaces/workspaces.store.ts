import { Injectable } from '@nestjs/common';
import { notFound, type Owner, type Plane } from '@tenon/contracts';
import { Database, tenantOnly } from '@tenon/database';
import type { SessionRow } from '../sessions/session-row.ts';

export interface WorkspaceRow {
  id: string;
  plane: Plane;
  executor: string;
}

export interface WorkspaceName {
  tenant: string;
  owner: Owner;
  name: string;
}

@Injectable()
export class WorkspacesStore {
  constructor(private readonly database: Database) {}

  find({ tenant, owner, name }: WorkspaceName): Promise<WorkspaceRow | null> {
    return this.database.callInConvoy({ tenant, owners: [owner] }, 'open_workspace', { owner, name });
  }

  /** Of two proposals for one name, the first wins, and both callers get it. */
  create({ tenant, owner, name }: WorkspaceName, proposed: WorkspaceRow): Promise<WorkspaceRow> {
    return this.database.callInConvoy({ tenant, owners: [owner] }, 'open_workspace', {
      owner,
      name,
      proposed,
    });
  }

  async parentOf({ tenant_id, owner, parent_id }: SessionRow): Promise<SessionRow | undefined> {
    if (!parent_id) return undefined;
    const row = await this.database.transaction({ tenant: tenant_id, owners: [owner] }, (tx) =>
      tx.session.findFirst({ where: { id: parent_id } }),
    );
    return (row as SessionRow | null) ?? notFound('session', parent_id);
  }

  discarded(): Promise<(WorkspaceRow & { tenant_id: string })[]> {
    return this.database.lookup('workspaces_to_remove');
  }

  ended(): Promise<(WorkspaceRow & { tenant_id: string; session_id: string })[]> {
    return this.database.lookup('sessions_to_end');
  }

  async forgetEnded(tenant: string, session_id: string): Promise<void> {
    await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.endedSession.deleteMany({ where: { session_id } }),
    );
  }

  async forget(tenant: string, id: string): Promise<void> {
    await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.discardedWorkspace.deleteMany({ where: { id } }),
    );
  }
}
