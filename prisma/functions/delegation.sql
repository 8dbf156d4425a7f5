-- `lock_session` locks a child's ancestors first, so a transaction may go up or down a family without a deadlock.

-- A child that has been deleted reads as cancelled.
create or replace function list_children(p_run text) returns json language plpgsql as $$
begin
  return (
    select coalesce(json_agg(child order by call_id, position), '[]') from (
      select c.call_id, c.position, c.run_id, c.session_id, c.agent, c.model,
        coalesce(r.status, 'cancelled') as status, coalesce(r.waiting_for, '[]') as waiting_for, r.output, r.error, r.usage
      from child_runs c left join runs r on (r.tenant_id, r.id) = (c.tenant_id, c.run_id)
      where c.parent_run_id = p_run
    ) child
  );
end $$;

-- Starts each task that has no child yet, while the call is open and there is room. Safe to repeat.
-- A child takes its caller, owner and permission mode from the rows of its parent.
create or replace function start_children(p_session text, p_run text, p_call text, p_children json, p_concurrency int)
returns json language plpgsql as $$
declare
  s sessions := lock_session(p_session);
  parent runs;
  c record;
begin
  select * into strict parent from runs where id = p_run;
  if not exists (select from tool_calls where run_id = p_run and id = p_call and status = 'started') then
    perform refuse('conflict', 'The call has ended, so it starts no more children.');
  end if;
  for c in select * from json_to_recordset(p_children) as (position int, session jsonb, run jsonb, event json) loop
    exit when p_concurrency <= (
      select count(*) from child_runs k join runs r on (r.tenant_id, r.id) = (k.tenant_id, k.run_id)
      where k.parent_run_id = p_run and r.ended_at is null
    );
    insert into child_runs (tenant_id, parent_run_id, call_id, position, owner, run_id, session_id, agent, model) values (
      s.tenant_id, p_run, p_call, c.position, s.owner, c.run ->> 'id', c.session ->> 'id', c.session ->> 'agent', c.session ->> 'model'
    ) on conflict do nothing;
    continue when not found;
    perform create_session(
      (c.session || jsonb_build_object('owner', s.owner, 'parent_id', s.id, 'permission_mode', s.permission_mode))::json, '[]'
    );
    perform accept_run(
      p_session => c.session ->> 'id', p_event => c.event, p_when_busy => 'queue', p_idempotency => null,
      p_claim => false, p_remembered => null,
      p_run => (c.run || jsonb_build_object('kind', 'agent', 'caller', parent.caller, 'trace', parent.trace))::json
    );
  end loop;
  return list_children(p_run);
end $$;

create or replace function needs_caller(p_waiting_for json) returns boolean language sql immutable
  return jsonb_path_exists(p_waiting_for::jsonb, '$[*] ? (@.type != "run")');

-- A parent looks again when a child ends, and when a child begins or ceases to wait for a person.
create or replace function wake_parent() returns trigger language plpgsql as $$
begin
  if new.status = 'cancelled' then
    delete from workspaces where owner = new.owner and name = 'session:' || new.session_id;
  end if;
  if new.ended_at is not null or needs_caller(new.waiting_for) or needs_caller(old.waiting_for) then
    perform wake_run(new.options #>> '{parent,run_id}');
  end if;
  return null;
end $$;

create or replace trigger parent_woken after update of status on runs for each row
  when ((new.status not in ('queued', 'running') or old.status = 'waiting') and new.options -> 'parent' is not null)
  execute function wake_parent();

-- Not through `wake_run`, since the parent's session may be going too.
create or replace function wake_parent_of_deleted() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  update runs set woken = true, waiting_for = '[]', status = case status when 'waiting' then 'queued' else status end
    where (tenant_id, id) = (old.tenant_id, old.options #>> '{parent,run_id}') and ended_at is null;
  return null;
end $$;

create or replace trigger parent_bereft after delete on runs for each row
  when (old.ended_at is null and old.options -> 'parent' is not null) execute function wake_parent_of_deleted();

-- No child outlives its call, and a run that ends closes its calls. A child that has a worker is
-- ended by it, and loses its copy then.
create or replace function dismiss_children() returns trigger language plpgsql as $$
declare
  c record;
begin
  for c in
    select r.id, r.session_id, r.ended_at from child_runs k join runs r on (r.tenant_id, r.id) = (k.tenant_id, k.run_id)
    where k.parent_run_id = new.run_id and k.call_id = new.id
  loop
    if c.ended_at is null then
      perform lock_session(c.session_id);
      perform request_cancel(c.id);
    else
      delete from workspaces where owner = new.owner and name = 'session:' || c.session_id;
    end if;
  end loop;
  return null;
end $$;

create or replace trigger children_dismissed after update on tool_calls for each row
  when (new.name = 'delegate' and old.status = 'started' and new.status <> 'started') execute function dismiss_children();

create or replace function delete_child() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  delete from sessions where (tenant_id, id) = (old.tenant_id, old.session_id);
  delete from workspaces where (tenant_id, owner, name) = (old.tenant_id, old.owner, 'session:' || old.session_id);
  return null;
end $$;

create or replace trigger child_deleted after delete on child_runs for each row execute function delete_child();

-- A mode that is changed while children run binds them from their next call.
create or replace function pass_mode_down() returns trigger language plpgsql as $$
begin
  update sessions set permission_mode = new.permission_mode
    where id = any (array(select session_id from child_runs where parent_run_id = new.active_run_id));
  return null;
end $$;

create or replace trigger mode_passed_down after update of permission_mode on sessions for each row
  when (new.active_run_id is not null) execute function pass_mode_down();

-- Repeats an event of a child's approval in each session above it, where the person is looking.
create or replace function tell_ancestors(p_run text, p_type text, p_data json) returns void language plpgsql as $$
declare
  parent record;
begin
  select r.id, r.session_id into parent from child_runs c join runs r on (r.tenant_id, r.id) = (c.tenant_id, c.parent_run_id)
    where c.run_id = p_run and r.ended_at is null;
  if not found then return; end if;
  perform append_event(parent.session_id, parent.id, p_type, p_data);
  perform tell_ancestors(parent.id, p_type, p_data);
end $$;
