import type { Owner, PermissionMode } from '@tenon/contracts';
import type { Rows } from '@tenon/database';

/** A session's row, from Prisma or as JSON from a SQL function. */
export type SessionRow = Omit<Rows.Session, 'owner' | 'permission_mode' | 'created_at' | 'updated_at'> & {
  owner: Owner;
  permission_mode: PermissionMode | null;
  created_at: Date | string;
  updated_at: Date | string;
};

/** A session without a named workspace has one of its own. No chosen name can hold a colon. */
export function ownWorkspace(sessionId: string): string {
  return `session:${sessionId}`;
}
