import { Injectable } from '@nestjs/common';
import { Database } from '@tenon/database';

export type SlotId = { tenant: string; id: string; lane: string };

/** Joining and leaving both return the slots of the lane that may send. */
@Injectable()
export class SlotsStore {
  constructor(private readonly database: Database) {}

  join(slot: SlotId, capacity: number): Promise<string[]> {
    return this.database.lookup('join_lane', { ...slot, capacity });
  }

  leave(slot: SlotId): Promise<string[]> {
    return this.database.lookup('leave_lane', slot);
  }

  renew(slots: SlotId[]): Promise<{ kept: string[]; granted: string[] }> {
    return this.database.lookup('renew_slots', { slots });
  }
}
