-- Queued runs that are next in their session: it is idle, or it is theirs and they are being resumed.
-- A user who has a limit must also have a slot. Their runs are counted once a query, and only if one has.
create or replace view runnable with (security_invoker) as
  select r.tenant_id, r.id, r.session_id, r.owner, r.created_at
  from runs r
  where r.status = 'queued' and (
    select s.active_run_id is null or s.active_run_id = r.id from sessions s
    where s.tenant_id = r.tenant_id and s.id = r.session_id
  ) and (r.user_slots is null or r.user_slots > coalesce(((
    select jsonb_object_agg(who, running) from (
      select tenant_id || ' ' || (caller ->> 'user') as who, count(*) as running
      from runs where status = 'running' and caller ->> 'user' is not null group by 1
    ) busy
  ) ->> (r.tenant_id || ' ' || (r.caller ->> 'user')))::int, 0));

-- As definer, since the user's other runs may be in sessions of their groups.
create or replace function user_has_slot(p_run text) returns boolean
language plpgsql security definer set search_path from current set enable_bitmapscan = off as $$
begin
  return exists (select from runnable where tenant_id = app_tenant() and id = p_run);
end $$;

-- Both partial indexes hold far more dead entries than live ones. A plain index scan marks those as it
-- passes, and a bitmap scan would visit them again each time.
create or replace function free_slots(p_tenant text) returns int
language plpgsql security definer set search_path from current set enable_bitmapscan = off as $$
begin
  return (
    select (spec #>> '{limits,concurrent_runs}')::int
      - (select count(*) from runs where tenant_id = p_tenant and status = 'running')
    from tenants where id = p_tenant and spec ->> 'status' = 'active'
  );
end $$;

-- Whether the tenant has a slot for a run, after those of its runs that have waited longer.
create or replace function has_turn(p_created_at timestamptz) returns boolean
language plpgsql security definer set search_path from current set enable_bitmapscan = off as $$
declare
  v_tenant text := app_tenant();
  v_slots int := greatest(free_slots(v_tenant), 0);
begin
  return v_slots > (
    select count(*) from (select from runnable where tenant_id = v_tenant and created_at < p_created_at limit v_slots) older
  );
end $$;

-- Turn-taking: the oldest runnable run of the tenant that has the fewest running.
create or replace function next_in_turn() returns json
language plpgsql security definer set search_path from current set enable_bitmapscan = off as $$
begin
  return (
    select to_json(oldest)
    from (select distinct tenant_id from runs where status = 'queued') waiting,
      lateral (select * from runnable where tenant_id = waiting.tenant_id order by created_at limit 1) oldest
    where free_slots(waiting.tenant_id) > 0
    order by (select count(*) from runs where tenant_id = waiting.tenant_id and status = 'running'), oldest.created_at
    limit 1
  );
end $$;

create or replace function any_queued() returns boolean
language plpgsql security definer set search_path from current set enable_bitmapscan = off as $$
begin
  return exists (select from runs where status = 'queued');
end $$;

create or replace function lease_end() returns timestamptz language sql
  return clock_timestamp() + interval '8 seconds';

-- The only way for a run to start or resume. Returns all that its worker needs, or null.
create or replace function claim_locked(s sessions, p_remembered text) returns json language plpgsql as $$
declare
  r runs;
  v_remembered int := case when p_remembered is not null then remembered_through(s.id, p_remembered) end;
  v_history json;
  v_version int;
begin
  select * into r from runs
    where session_id = s.id and status = 'queued' and id = coalesce(s.active_run_id, id)
    order by position limit 1;
  if not found then return null; end if;

  -- Read before the tenant's lock is taken, since that is held until the commit.
  v_history := case
    when s.last_seq = 0 then '[]'
    when v_remembered is not null then history_after(s.id, v_remembered)
    else load_history(s.id, r.after_seq)
  end;
  if v_history is null then
    perform end_run(r, 'failed', json_build_object('error', json_build_object('code', 'too_large', 'message', history_too_large())));
    return null;
  end if;
  select config_version into v_version from tenants where id = s.tenant_id;

  perform pg_advisory_xact_lock(hashtextextended('claim ' || s.tenant_id, 0));
  if not has_turn(r.created_at) then return null; end if;
  if r.user_slots is not null and not user_has_slot(r.id) then return null; end if;

  update runs set status = 'running', lease = lease + 1, lease_expires_at = lease_end(), woken = false,
      started_at = coalesce(started_at, now())
    where id = r.id returning * into r;
  if s.active_run_id is null then perform take_inbox(r, p_starting => true); end if;
  return json_build_object(
    'run', r, 'session', s, 'config_version', v_version, 'events', events_after(s.id, s.last_seq),
    'history', v_history, 'history_bytes', pg_column_size(v_history), 'continues', v_remembered is not null
  );
end $$;

create or replace function claim_run(p_session text) returns json language plpgsql as $$
begin
  return claim_locked(lock_session(p_session), null);
end $$;

-- Returns the leases that still hold. An expired one is never revived. One whose row is locked waits for the
-- next renewal, so that a long transaction on one run cannot cost the others their leases.
create or replace function renew_leases(p_leases json) returns json
language sql security definer set search_path from current as $$
  with held as (
    select r.tenant_id, r.id, r.lease, r.cancel_requested
    from runs r join json_to_recordset(p_leases) as asked (tenant_id text, id text, lease int) using (tenant_id, id, lease)
    where r.lease_expires_at > clock_timestamp()
  ), renewed as (
    update runs set lease_expires_at = lease_end() where (tenant_id, id) in (
      select r.tenant_id, r.id from runs r join held using (tenant_id, id, lease)
      where r.lease_expires_at > clock_timestamp() for no key update of r skip locked
    )
  )
  select coalesce(json_agg(held), '[]') from held
$$;

-- Puts runs whose worker is gone back in the queue, and says whether any run is queued.
create or replace function sweep_leases() returns json
language plpgsql security definer set search_path from current set enable_bitmapscan = off as $$
begin
  update runs set status = 'queued', lease_expires_at = null, recoveries = recoveries + 1
    where (tenant_id, id) in (
      select tenant_id, id from runs where status = 'running' and lease_expires_at < clock_timestamp()
      for no key update skip locked
    );
  return to_json(any_queued());
end $$;
