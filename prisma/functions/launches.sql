-- Lock order: a schedule's row, a lane, a launch, its parent.
create or replace function lock_lane(p_owner text, p_lane text) returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock(hashtextextended(concat_ws(' ', 'lane', app_tenant(), p_owner, p_lane), 0));
end $$;

-- Stores a launch, unless its source has one of that key. The launches of a lane run one at a time, in order.
-- One that finds `lane_limit` of them unfinished is recorded as skipped, or refused if `refuse_when_full`.
create or replace function add_launch(p_launch json) returns json language plpgsql as $$
declare
  l launches := json_populate_record(null::launches, p_launch);
  v_session_key text := p_launch ->> 'session_key';
  v_ahead int := 0;
begin
  if l.lane is not null then
    perform lock_lane(l.owner, l.lane);
    select count(*) into v_ahead from launches where lane = l.lane and ended_at is null and owner = l.owner;
  end if;
  l.status := coalesce(l.status, 'pending');
  if l.status = 'pending' and v_ahead >= (p_launch ->> 'lane_limit')::int then
    l.status := 'skipped';
    l.error := json_build_object('code', 'overlap', 'message', 'An earlier run had not ended.');
  end if;

  if l.status <> 'pending' then
    l.session_id := null;
    l.workflow := null;
    l.ended_at := now();
  elsif v_session_key is not null then
    insert into continued_sessions (tenant_id, owner, key, session_id)
      values (app_tenant(), l.owner, v_session_key, l.session_id) on conflict do nothing;
    select session_id into l.session_id from continued_sessions where owner = l.owner and key = v_session_key;
  end if;
  if l.status = 'pending' and v_ahead = 0 then
    l.due_at := now() + interval '1 ms' * coalesce((p_launch ->> 'delay_ms')::float, 0);
  end if;

  insert into launches (
    tenant_id, id, owner, kind, source, key, lane, parent_id, plan, status, session_id, workflow, error, due_at, ended_at
  ) values (
    app_tenant(), l.id, l.owner, l.kind, l.source, l.key, l.lane, l.parent_id, l.plan, l.status, l.session_id,
    l.workflow, l.error, l.due_at, l.ended_at
  ) on conflict (tenant_id, source, key, owner) do nothing;
  if found and l.status = 'skipped' and (p_launch ->> 'refuse_when_full')::boolean then
    perform refuse('rate_limited', format('%s tasks are waiting their turn in this session. Send it again later.', v_ahead));
  end if;
  return (select to_json(stored) from launches stored where source = l.source and key = l.key and owner = l.owner);
end $$;

-- Leases due launches, each with the user that it runs as. Every step that follows is safe to repeat,
-- so a lease that runs out under a slow scheduler costs only time.
create or replace function claim_launches(p_limit int) returns json language plpgsql as $$
declare
  v_claimed json;
begin
  with claimed as (
    update launches set due_at = now() + interval '8 seconds', claims = claims + 1, woken = false,
        started_at = coalesce(started_at, now())
      where id = any (array(
        select id from launches where tenant_id = app_tenant() and due_at <= now()
        order by due_at limit p_limit for no key update skip locked
      ))
      returning launches.*, (
        select json_build_object('groups', u.groups, 'status', u.status) from users u where u.id = plan #>> '{actor,user}'
      ) as "user"
  )
  select coalesce(json_agg(claimed), '[]') into v_claimed from claimed;
  return json_build_object('launches', v_claimed, 'config_version', config_version(), 'now', now());
end $$;

-- Notes how far launches have come, and when to look again. One that was woken meanwhile stays due.
-- Newest first, so that a step is locked before its parent.
create or replace function release_launches(p_launches json) returns void language plpgsql as $$
declare
  l launches;
  v_parent text;
begin
  for l in select * from json_populate_recordset(null::launches, p_launches) order by id desc loop
    select parent_id into v_parent from launches where id = l.id and (status = 'waiting') <> (l.status = 'waiting');
    update launches set status = l.status, run_id = l.run_id, due_at = case when woken then now() else l.due_at end
      where id = l.id and claims = l.claims and ended_at is null;
    if v_parent is not null then perform wake_launch(app_tenant(), v_parent); end if;
  end loop;
end $$;

create or replace function wake_launch(p_tenant text, p_id text) returns void language plpgsql as $$
begin
  update launches set due_at = now(), woken = true where tenant_id = p_tenant and id = p_id and ended_at is null;
end $$;

-- False if it had ended already. The next in its lane falls due, and its parent is woken.
create or replace function end_launch(p_launch json) returns boolean language plpgsql as $$
declare
  l launches := json_populate_record(null::launches, p_launch);
begin
  if l.lane is not null then perform lock_lane(l.owner, l.lane); end if;
  update launches set status = l.status, run_id = l.run_id, output = l.output, error = l.error, due_at = null, ended_at = now()
    where id = l.id and ended_at is null;
  if not found then return false; end if;

  if l.lane is not null and not exists (
    select from launches where lane = l.lane and ended_at is null and owner = l.owner and due_at is not null
  ) then
    update launches set due_at = now() where id = (
      select id from launches where lane = l.lane and ended_at is null and owner = l.owner order by created_at limit 1
    );
  end if;
  if l.parent_id is not null then perform wake_launch(app_tenant(), l.parent_id); end if;
  return true;
end $$;

-- A run that the scheduler started wakes its launch in the transaction that ends, parks, resumes or deletes it,
-- so nothing polls runs. Other runs pay only for the WHEN clause.
create or replace function wake_launch_of_run() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  perform wake_launch(old.tenant_id, old.options #>> '{launch,id}');
  return null;
end $$;

create or replace trigger launch_woken after update of status on runs for each row
  when (
    (new.status not in ('queued', 'running') or old.status = 'waiting') and new.options -> 'launch' is not null
  )
  execute function wake_launch_of_run();
create or replace trigger launch_orphaned after delete on runs for each row
  when (old.ended_at is null and old.options -> 'launch' is not null)
  execute function wake_launch_of_run();
