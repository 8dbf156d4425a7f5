-- How long runs that are next in their session have been queued: those that lack only a worker, and those
-- that their tenant's limit holds back. A run that was resumed or recovered counts from its session's last event.
create or replace function queue_ages() returns json
language sql security definer set search_path from current as $$
  with oldest as (
    select r.tenant_id, extract(epoch from now() - min(greatest(r.created_at, s.updated_at))) as age
    from runnable r join sessions s on s.tenant_id = r.tenant_id and s.id = r.session_id
    group by r.tenant_id
  )
  select json_build_object(
    'worker', coalesce(max(age) filter (where free_slots(tenant_id) > 0), 0),
    'tenant_limit', coalesce(max(age) filter (where free_slots(tenant_id) <= 0), 0)
  ) from oldest
$$;
