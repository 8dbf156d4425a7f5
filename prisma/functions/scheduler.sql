-- The scheduler's only poll: which tenants have what falling due, and in how many milliseconds.
-- When idle it probes three indexes and finds nothing.
create or replace function scheduler_agenda(p_ahead_ms int) returns json
language plpgsql security definer set search_path from current
set enable_bitmapscan = off set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
declare
  v_until timestamptz := now() + interval '1 ms' * p_ahead_ms;
begin
  return (
    with due as materialized (
      (select 'schedules' as kind, tenant_id, next_at as at from schedules where next_at <= v_until order by next_at)
      union all (select 'launches', tenant_id, due_at from launches where due_at <= v_until order by due_at)
      union all (select 'deliveries', tenant_id, due_at from deliveries where due_at <= v_until order by due_at)
    )
    select coalesce(json_agg(duty), '[]') from (
      select kind, tenant_id as tenant, min(at) as at, ceil(extract(epoch from min(at) - now()) * 1000) as in_ms
      from due group by kind, tenant_id order by min(at)
    ) duty
  );
end $$;

create or replace function due_schedules(p_limit int) returns json language plpgsql as $$
begin
  return json_build_object('now', now(), 'schedules', (
    select coalesce(json_agg(s), '[]') from (
      select * from schedules where tenant_id = app_tenant() and next_at <= now() order by next_at limit p_limit
    ) s
  ));
end $$;

-- Moves each schedule on and stores its occurrences, together. Of replicas that read the same schedule,
-- one finds it unchanged. Returns how many were.
create or replace function fire_schedules(p_firings json) returns int language plpgsql as $$
declare
  f record;
  v_fired int := 0;
begin
  for f in select * from json_to_recordset(p_firings)
    as (id text, revision int, was timestamptz, next_at timestamptz, launches json)
  loop
    perform from schedules where id = f.id and revision = f.revision and next_at is not distinct from f.was
      for no key update skip locked;
    continue when not found;
    update schedules set next_at = f.next_at where id = f.id;
    perform add_launch(launch) from json_array_elements(f.launches) launch;
    v_fired := v_fired + 1;
  end loop;
  return v_fired;
end $$;

-- Keeps the built-in schedule in step with the tenant's settings, in the transaction that changes them.
create or replace function plan_memory_archive() returns trigger
language plpgsql security definer set search_path from current as $$
declare
  v_spec jsonb := jsonb_build_object(
    'description', 'The daily memory archive', 'cron', '0 4 * * *', 'timezone', new.body ->> 'timezone',
    'session', 'fresh', 'overlap', 'skip', 'missed', 'run_once', 'grace', '20h', 'deadline', '3h',
    'approvals', 'deny', 'max_failures', 0, 'enabled', true
  );
begin
  if new.body ->> 'memory_archive' = 'true' then
    insert into schedules (tenant_id, owner, name, id, spec, actor, built_in, next_at)
      values (new.tenant_id, 'tenant', 'memory-archive', 'memory-archive', v_spec, '{"user": null, "key": null}', true, 'epoch')
      on conflict (tenant_id, owner, name) do update
      set spec = v_spec, next_at = 'epoch', revision = schedules.revision + 1, updated_at = now()
      where schedules.spec <> v_spec;
  else
    delete from schedules where tenant_id = new.tenant_id and id = 'memory-archive';
  end if;
  return null;
end $$;

create or replace trigger memory_archive_planned after insert or update on documents for each row
  when (new.kind = 'settings') execute function plan_memory_archive();

create or replace function hook_at_path(p_path text) returns json
language plpgsql stable security definer set search_path from current as $$
begin
  return (
    select json_build_object('tenant', tenant_id, 'name', name) from documents
    where kind = 'hooks' and body ->> 'path' = p_path order by updated_at desc limit 1
  );
end $$;

-- Deletes some old history, and says whether there may be more. A step goes with its workflow run, never before.
create or replace function prune_scheduler(p_days int) returns json
language plpgsql security definer set search_path from current as $$
declare
  v_before timestamptz := now() - interval '1 day' * p_days;
  v_more boolean;
begin
  delete from launches where (tenant_id, id) in (
    select tenant_id, id from launches where ended_at < v_before and parent_id is null limit 2000 for update skip locked
  );
  v_more := found;
  delete from deliveries where (tenant_id, id) in (
    select tenant_id, id from deliveries where created_at < v_before and due_at is null limit 2000 for update skip locked
  );
  return to_json(v_more or found);
end $$;

-- Across the tenant's owners, for its limit.
create or replace function count_schedules() returns int
language sql stable security definer set search_path from current
  return (select count(*) from schedules where tenant_id = app_tenant() and not built_in);
