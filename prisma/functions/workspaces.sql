-- Returns the owner's workspace of that name, making the proposed one if there is none.
create or replace function open_workspace(p_owner text, p_name text, p_proposed json default null) returns json
language plpgsql as $$
begin
  if p_proposed is not null then
    insert into workspaces (tenant_id, owner, name, id, plane, executor)
      values (app_tenant(), p_owner, p_name, p_proposed ->> 'id', p_proposed ->> 'plane', p_proposed ->> 'executor')
      on conflict do nothing;
  end if;
  return (
    select json_build_object('id', id, 'plane', plane, 'executor', executor) from workspaces
    where owner = p_owner and name = p_name
  );
end $$;

-- However a workspace's row goes, its files follow.
create or replace function discard_workspace() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  insert into discarded_workspaces (tenant_id, id, plane, executor)
    values (old.tenant_id, old.id, old.plane, old.executor) on conflict do nothing;
  return null;
end $$;

create or replace trigger discarded after delete on workspaces
  for each row execute function discard_workspace();

-- In random order, so that an executor that is gone does not hold up the others.
create or replace function workspaces_to_remove() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(w), '[]') from (select * from discarded_workspaces order by random() limit 100) w
$$;

-- A session's own workspace goes with it. A shared one stays, and is told.
create or replace function end_session() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  insert into ended_sessions (tenant_id, session_id, id, plane, executor)
    select tenant_id, old.id, id, plane, executor from workspaces
    where (tenant_id, owner, name) = (old.tenant_id, old.owner, old.workspace)
    on conflict do nothing;
  return null;
end $$;

create or replace trigger ended after delete on sessions
  for each row when (old.workspace is not null) execute function end_session();

create or replace function sessions_to_end() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(s), '[]') from (select * from ended_sessions order by random() limit 100) s
$$;
