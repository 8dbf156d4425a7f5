import { Injectable } from '@nestjs/common';
import type { UsageQuery, UsageReport, UsageTotal } from '@tenon/contracts';
import { Database, tenantOnly } from '@tenon/database';

@Injectable()
export class ReportsStore {
  constructor(private readonly database: Database) {}

  /** Sums are taken in nano-dollars, and only then turned into dollars. */
  async report(tenant: string, query: UsageQuery): Promise<UsageReport> {
    const { group_by, from, to, user = null, key = null, agent = null, provider = null } = query;
    const seconds = (time: string | undefined, otherwise: number): number =>
      time ? Date.parse(time) / 1000 : otherwise;
    const rows = await this.database.transaction(
      tenantOnly(tenant),
      (tx) => tx.$queryRaw<(UsageTotal & { name: string | null })[]>`
        select name,
          coalesce(sum(input_tokens), 0)::float8 as input_tokens,
          coalesce(sum(output_tokens), 0)::float8 as output_tokens,
          coalesce(sum(cache_read_tokens), 0)::float8 as cache_read_tokens,
          coalesce(sum(cache_write_tokens), 0)::float8 as cache_write_tokens,
          (coalesce(sum(cost_nanos), 0) * 1e-9)::float8 as cost_usd,
          count(*)::float8 as requests,
          (count(*) filter (where estimated))::float8 as estimated_requests,
          (coalesce(sum(cost_nanos) filter (where estimated), 0) * 1e-9)::float8 as estimated_cost_usd,
          (count(*) filter (where unpriced))::float8 as unpriced_requests
        from (
          select *, case ${group_by}::text
            when 'model' then model when 'provider' then provider when 'user' then user_id when 'agent' then agent
            when 'key' then key_id when 'purpose' then purpose else to_char(at at time zone 'UTC', 'YYYY-MM-DD')
          end as name
          from usage_records
          where at >= (select to_timestamp(${seconds(from, 0)}::float8)) and at < (select to_timestamp(${seconds(to, 1e11)}::float8))
            and (${user}::text is null or user_id = ${user}) and (${key}::text is null or key_id = ${key})
            and (${agent}::text is null or agent = ${agent}) and (${provider}::text is null or provider = ${provider})
        ) records
        group by rollup (name) order by grouping(name) desc, name`,
    );
    // The rollup's row, which is there even without records, comes first.
    const [{ name: _none, ...total }, ...groups] = rows as [(typeof rows)[number], ...typeof rows];
    return { data: groups.map(({ name, ...sums }) => ({ [group_by]: name, ...sums })), total };
  }
}
