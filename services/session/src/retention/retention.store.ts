import { Injectable } from '@nestjs/common';
import type { Settings } from '@tenon/contracts';
import { acrossOwners, Database } from '@tenon/database';

@Injectable()
export class RetentionStore {
  constructor(private readonly database: Database) {}

  tenants(): Promise<string[]> {
    return this.database.lookup('tenants_with_retention');
  }

  /** Returns whether more may be due. */
  apply(tenant: string, { sessions, files }: Settings): Promise<boolean> {
    return this.database.call(acrossOwners(tenant), 'apply_retention', {
      session_days: sessions.retention_days,
      file_days: files.retention_days,
    });
  }
}
