import { Injectable } from '@nestjs/common';
import { type ModelRequest, newId, type Usage } from '@tenon/contracts';
import { Database, tenantOnly } from '@tenon/database';
import type { Tokens } from '../protocols/protocol.ts';
import type { Target } from '../providers/catalogue.ts';
import { costOf } from './pricing.ts';

@Injectable()
export class UsageStore {
  constructor(private readonly database: Database) {}

  async record(
    { caller, origin }: ModelRequest,
    target: Target,
    tokens: Tokens,
    outcome: 'completed' | 'failed' | 'cancelled',
  ): Promise<Usage> {
    const cost_nanos = costOf(tokens, target.spec);
    const who = { user_id: caller.user, key_id: caller.key, ...origin };
    const record = {
      id: newId('use'),
      provider: target.provider.name,
      model: target.ref,
      ...who,
      ...tokens,
      cost_nanos,
      outcome,
    };
    await this.database.call(tenantOnly(caller.tenant), 'record_usage', { record });
    return { ...tokens, cost_usd: cost_nanos / 1e9 };
  }
}
