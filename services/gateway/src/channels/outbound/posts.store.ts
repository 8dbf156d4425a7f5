import { Injectable } from '@nestjs/common';
import { acrossOwners, Database } from '@tenon/database';
import { LeasesStore } from '../holding/leases.store.ts';

export interface PostRecord {
  /** Null if the attempt was cut off, and may or may not have arrived. */
  ref: string | null;
  /** Of what the message finally showed. Null for a draft. */
  digest: string | null;
  created_at: string;
}

/** The journal of sent messages. The functions are in prisma/functions/channels.sql. */
@Injectable()
export class PostsStore {
  constructor(
    private readonly database: Database,
    private readonly leases: LeasesStore,
  ) {}

  /** Null on the first attempt. Refuses with `cancelled` if the turn is no longer this gateway's. */
  begin(tenant: string, id: string, turn: string | null): Promise<PostRecord | null> {
    return this.database.call(acrossOwners(tenant), 'begin_post', { id, turn, holder: this.leases.holder });
  }

  record(tenant: string, id: string, ref: string, digest: string | null): Promise<void> {
    return this.database.call(acrossOwners(tenant), 'record_post', { id, ref, digest });
  }
}
