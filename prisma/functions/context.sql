-- The last event that a summary stands for, or 0. Walks back as `standing` in loop/history.ts does:
-- a rewind jumps over the events that it voided, compactions among them.
create or replace function compacted_through(p_session text) returns int language plpgsql as $$
declare
  v_up_to int := 2147483647;
  e record;
begin
  loop
    select seq, type, data into e from events
      where session_id = p_session and type in ('context.compacted', 'session.rewound') and seq <= v_up_to
      order by seq desc limit 1;
    if not found then return 0; end if;
    if e.type = 'context.compacted' then return e.data ->> 'through_seq'; end if;
    v_up_to := least((e.data ->> 'to_seq')::int, e.seq - 1);
  end loop;
end $$;

-- Null if it is more than a worker can safely hold, which only inline images can make it.
create or replace function history_after(p_session text, p_after int) returns json language plpgsql as $$
declare
  v_history json;
begin
  select coalesce(json_agg(e), '[]') into v_history from (
    select seq, type, run_id, data from events
    where session_id = p_session and seq > p_after and type not like 'run.%' order by seq
  ) e;
  return case when pg_column_size(v_history) < 100e6 then v_history end;
end $$;

-- What a worker needs of a session's history: all that is not compacted, and all after `p_after`.
create or replace function load_history(p_session text, p_after int) returns json language plpgsql as $$
begin
  return history_after(p_session, least(compacted_through(p_session), p_after));
end $$;

-- For a worker that remembers the history before this run: the event at which that ends. Null if a compaction or
-- a rewind has since changed what a worker needs, or if the run is gone, as after a restore from a backup.
create or replace function remembered_through(p_session text, p_run text) returns int language plpgsql as $$
begin
  return (
    select after_seq from runs where id = p_run and session_id = p_session and not exists (
      select from events where session_id = p_session and type in ('context.compacted', 'session.rewound') and seq > after_seq
    )
  );
end $$;

create or replace function history_too_large() returns text language sql immutable
  return 'The session holds more than 100 MB that is not compacted. Fork it from an earlier event, or start a new one.';

-- Null if the caller has no such session.
create or replace function session_context(p_session text) returns json language plpgsql as $$
declare
  s sessions;
  v_history json;
begin
  select * into s from sessions where id = p_session;
  if not found then return null; end if;
  v_history := load_history(s.id, s.last_seq);
  if v_history is null then perform refuse('too_large', history_too_large()); end if;
  return json_build_object(
    'session', s,
    'history', v_history,
    'compactions', (select count(*) from events where session_id = s.id and type = 'context.compacted'),
    'usage', (select coalesce(json_agg(usage), '[]') from runs where session_id = s.id)
  );
end $$;

-- A trigger, so that erasing a user empties the caches too.
create or replace function count_guidance_change() returns trigger language plpgsql as $$
begin
  update tenants set config_version = config_version + 1, guidance_version = guidance_version + 1
    where id = coalesce(new.tenant_id, old.tenant_id);
  return null;
end $$;

create or replace trigger guidance_changed after insert or update or delete on prompt_files
  for each row execute function count_guidance_change();
create or replace trigger guidance_changed after insert or update or delete on skills
  for each row execute function count_guidance_change();
