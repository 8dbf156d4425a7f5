-- Deletes an idle session with its own workspace. What its agent saved to memory stays; its turns do not.
create or replace function expire_session(s sessions) returns void language plpgsql as $$
begin
  update memories set session_id = null, run_id = null
    where (tenant_id, session_id) = (s.tenant_id, s.id) and kind in ('note', 'document');
  delete from sessions where (tenant_id, id) = (s.tenant_id, s.id);
  delete from workspaces where (tenant_id, owner, name) = (s.tenant_id, s.owner, 'session:' || s.id);
end $$;

create or replace function tenants_with_retention() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(tenant_id), '[]') from documents where kind = 'settings'
    and coalesce(body #>> '{sessions,retention_days}', body #>> '{files,retention_days}') is not null
$$;

-- Deletes some of what is past its time, and says whether there may be more. Null days keep all.
create or replace function apply_retention(p_session_days int, p_file_days int) returns boolean language plpgsql as $$
declare
  s sessions;
  v_more boolean := false;
begin
  for s in
    select * from sessions where tenant_id = app_tenant() and updated_at < now() - interval '1 day' * p_session_days
      and not exists (select from runs where session_id = sessions.id and ended_at is null)
    limit 200 for update skip locked
  loop
    perform expire_session(s);
    v_more := true;
  end loop;
  delete from files where tenant_id = app_tenant() and id = any (array(
    select id from files where tenant_id = app_tenant() and created_at < now() - interval '1 day' * p_file_days
    limit 200 for update skip locked
  ));
  return v_more or found;
end $$;

-- When a launch leaves the scheduler's history, so do the session and the workspace that were made for it
-- alone. A session that launches continue, or that somebody has used since, stays.
create or replace function clear_after_launch() returns trigger
language plpgsql security definer set search_path from current as $$
declare
  s sessions;
begin
  select * into s from sessions where (tenant_id, id) = (old.tenant_id, old.session_id) and run_count <= 1
    and created_at >= old.created_at and active_run_id is null
    and not exists (
      select from continued_sessions c where (c.tenant_id, c.owner, c.session_id) = (old.tenant_id, old.owner, old.session_id)
    )
    for update;
  if found then perform expire_session(s); end if;
  if old.workflow is not null then
    delete from workspaces where (tenant_id, owner, name) = (old.tenant_id, old.owner, old.id);
  end if;
  return null;
end $$;

create or replace trigger cleared after delete on launches
  for each row when (old.ended_at is not null) execute function clear_after_launch();
