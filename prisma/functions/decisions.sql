create or replace function record_decision(p_decision json) returns void language plpgsql as $$
begin
  insert into decisions select * from json_populate_record(null::decisions, p_decision);
exception when foreign_key_violation then
  -- The session was deleted while the judge was thinking.
end $$;

create or replace function summarize_decisions(p_days int) returns json language plpgsql as $$
begin
  return (
    select coalesce(json_agg(summary order by point, mode), '[]') from (
      select point, mode, count(*) as decisions, count(*) filter (where differs) as differs,
        count(*) filter (where reason in ('unsure', 'late', 'malformed', 'failed')) as unanswered,
        round(avg(latency_ms)) as mean_latency_ms, round(sum(cost_usd)::numeric, 9) as cost_usd
      from decisions where at > now() - p_days * interval '1 day' group by point, mode
    ) summary
  );
end $$;
