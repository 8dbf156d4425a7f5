import { Injectable } from '@nestjs/common';
import type { Plane } from '@tenon/contracts';
import { Database } from '@tenon/database';

export interface KnownPlane {
  plane: Plane;
  tenant: string | null;
  namespace: string | null;
}

@Injectable()
export class PlanesStore {
  constructor(private readonly database: Database) {}

  /** Those of the active tenants that have a namespace. */
  dedicated(): Promise<KnownPlane[]> {
    return this.database.platform(
      (tx) => tx.$queryRaw<KnownPlane[]>`
        select 't.' || id as plane, code as tenant, spec ->> 'namespace' as namespace from tenants
        where spec ->> 'namespace' is not null and spec ->> 'status' = 'active' order by code`,
    );
  }
}
