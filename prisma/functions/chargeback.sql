-- A tenant's usage by month and provider. What an import brought along was billed where it came from.
create or replace function billable_usage(
  p_tenant text, p_code text, p_labels jsonb, p_imported_at timestamptz, p_from timestamptz, p_to timestamptz
) returns setof billing_totals language sql stable as $$
  select p_code, coalesce(p_labels, '{}'), date_trunc('month', at at time zone 'UTC')::date, provider,
    coalesce(operator_paid, false), count(*), count(*) filter (where unpriced), sum(input_tokens), sum(output_tokens),
    sum(cache_read_tokens), sum(cache_write_tokens), sum(cost_nanos)
  from usage_records
  where tenant_id = p_tenant and at > coalesce(p_imported_at, '-infinity') and at >= p_from and at < p_to
  group by 3, 4, 5
$$;

-- The total, and then a row for each group. Sums are taken in nano-dollars.
create or replace function chargeback(p_groups jsonb, p_from timestamptz, p_to timestamptz, p_code text) returns json
language sql stable security definer set search_path from current as $$
  with totals as (
    select u.* from tenants t, billable_usage(t.id, t.code, t.spec -> 'labels', t.imported_at, p_from, p_to) u
    where t.code = coalesce(p_code, t.code)
    union all
    select * from billing_totals
    where code = coalesce(p_code, code) and month >= p_from at time zone 'UTC' and month < p_to at time zone 'UTC'
  ), named as (
    select *, array(
      select case name
        when 'tenant' then code when 'provider' then provider when 'month' then to_char(month, 'YYYY-MM')
        when 'paid_by' then case when operator_paid then 'operator' else 'tenant' end
        else labels ->> substr(name, length('label:') + 1) end
      from jsonb_array_elements_text(p_groups) with ordinality g (name, place) order by place
    ) as names from totals
  )
  select json_agg(charge order by names nulls first) from (
    select names,
      coalesce(sum(input_tokens), 0) as input_tokens,
      coalesce(sum(output_tokens), 0) as output_tokens,
      coalesce(sum(cache_read_tokens), 0) as cache_read_tokens,
      coalesce(sum(cache_write_tokens), 0) as cache_write_tokens,
      coalesce(sum(cost_nanos), 0) * 1e-9 as cost_usd,
      coalesce(sum(cost_nanos) filter (where operator_paid), 0) * 1e-9 as operator_cost_usd,
      coalesce(sum(cost_nanos) filter (where not operator_paid), 0) * 1e-9 as tenant_cost_usd,
      coalesce(sum(requests), 0) as requests,
      coalesce(sum(unpriced_requests), 0) as unpriced_requests
    from named group by rollup (names)
  ) charge
$$;
