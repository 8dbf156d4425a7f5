import { Injectable } from '@nestjs/common';
import { longestTimeline, type ModelCallsQuery, type TimelineRow, timeOfId } from '@tenon/contracts';
import { Database, tenantOnly } from '@tenon/database';

/** A lost or cancelled request is settled after its run has ended. */
const lateMs = 5 * 60_000;

@Injectable()
export class ModelCallsStore {
  constructor(private readonly database: Database) {}

  /** Found by time, since an index by run would cost every model call a write. */
  async list({ tenant, run }: ModelCallsQuery): Promise<TimelineRow[]> {
    const at = {
      gte: run.created_at,
      lte: run.ended_at ? new Date(Date.parse(run.ended_at) + lateMs) : undefined,
    };
    const records = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.usageRecord.findMany({
        where: { run_id: run.id, at },
        orderBy: { at: 'asc' },
        take: longestTimeline + 1,
      }),
    );
    return records.map((record) => ({
      id: record.id,
      type: 'model',
      name: record.model,
      purpose: record.purpose,
      status: record.outcome,
      // A record gets its id before the request is sent, and its time when it is settled.
      started_at: timeOfId(record.id).toISOString(),
      ended_at: record.at.toISOString(),
      usage: {
        input_tokens: record.input_tokens,
        output_tokens: record.output_tokens,
        cache_read_tokens: record.cache_read_tokens,
        cache_write_tokens: record.cache_write_tokens,
        cost_usd: Number(record.cost_nanos) / 1e9,
      },
      seqs: [],
    }));
  }
}
