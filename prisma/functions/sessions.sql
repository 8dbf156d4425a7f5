-- Every change to a session's runs or events starts here. Lock order: the session's ancestors from the top,
-- session, run, tenant's claim lock.
create or replace function lock_session(p_session text) returns sessions language plpgsql as $$
declare
  s sessions;
begin
  select * into s from sessions where id = p_session and parent_id is null for no key update;
  if found then return s; end if;
  perform lock_session(parent_id) from sessions where id = p_session;
  select * into s from sessions where id = p_session for no key update;
  if not found then perform refuse('not_found', format('There is no session "%s".', p_session)); end if;
  return s;
end $$;

create or replace function create_session(p_session json, p_events json) returns json language plpgsql as $$
declare
  s sessions := json_populate_record(null::sessions, p_session);
begin
  if not exists (select from documents where kind = 'agents' and name = s.agent) then
    perform refuse('not_found', format('There is no agent "%s".', s.agent));
  end if;
  if s.revision is not null and not exists (
    select from document_revisions where kind = 'agents' and name = s.agent and revision = s.revision
  ) then
    perform refuse('not_found', format('The agent "%s" has no revision %s.', s.agent, s.revision));
  end if;

  s.tenant_id := app_tenant();
  s.last_seq := 0;
  s.run_count := 0;
  s.created_at := now();
  s.updated_at := now();
  insert into sessions select s.*;
  perform append_events(s.id, null, p_events);
  s.last_seq := json_array_length(p_events);
  return to_json(s);
end $$;

-- The copy keeps the events' numbers, since later events refer to earlier ones by number.
create or replace function fork_session(p_session text, p_id text, p_through int, p_title text) returns json
language plpgsql as $$
declare
  s sessions := lock_session(p_session);
begin
  if p_through > s.last_seq then
    perform refuse('invalid_request', format('through_seq: the session''s last event is %s.', s.last_seq));
  end if;
  s.last_seq := coalesce(
    p_through,
    (select min(seq) - 1 from events where session_id = s.id and run_id = s.active_run_id),
    s.last_seq
  );
  s.id := p_id;
  s.forked_from := p_session;
  s.parent_id := null;
  s.title := coalesce(p_title, s.title);
  s.active_run_id := null;
  s.run_count := 0;
  s.created_at := now();
  s.updated_at := now();
  insert into sessions select s.*;
  insert into events (tenant_id, session_id, seq, owner, run_id, type, data, at)
    select tenant_id, p_id, seq, owner, run_id, type, data, at from events
    where session_id = p_session and seq <= s.last_seq;
  return to_json(s);
end $$;
