-- Numbers events under the session's row lock. `p_active` also makes the run the session's active one, or
-- ends that. Starting a statement costs more than running it, so the hot functions use as few as they can.
create or replace function append_events(p_session text, p_run text, p_events json, p_active boolean default null)
returns void language plpgsql as $$
declare
  v_count int := json_array_length(p_events);
begin
  if v_count = 0 then return; end if;
  with s as (
    update sessions set last_seq = last_seq + v_count, updated_at = now(), active_run_id = case
        when p_active then p_run when not p_active then nullif(active_run_id, p_run) else active_run_id end
      where id = p_session returning tenant_id, owner, last_seq - v_count as seq
  )
  insert into events (tenant_id, session_id, seq, owner, run_id, type, data)
    select s.tenant_id, p_session, s.seq + e.n, s.owner, p_run, e.type, e.data
    from s, rows from (json_to_recordset(p_events) as (type text, data json)) with ordinality e (type, data, n);

  if p_run is not null and strpos(p_events::text, '"call_id"') > 0 then
    perform follow_tool_calls(p_session, p_run, p_events);
  end if;
end $$;

-- Keeps the tool ledger and approvals in step with new events.
create or replace function follow_tool_calls(p_session text, p_run text, p_events json) returns void
language plpgsql as $$
declare
  e record;
begin
  for e in select * from json_to_recordset(p_events) as (type text, data json) loop
    if e.type = 'message.assistant' then
      insert into tool_calls (tenant_id, run_id, id, owner, name)
        select s.tenant_id, p_run, part.call_id, s.owner, part.name
        from sessions s, json_to_recordset(e.data -> 'parts') as part (type text, call_id text, name text)
        where s.id = p_session and part.type = 'tool_call';
    elsif e.type in ('tool.started', 'tool.completed') then
      update tool_calls set status = coalesce(e.data ->> 'status', 'started')
        where run_id = p_run and id = e.data ->> 'call_id' and status in ('pending', 'started');
      if not found then raise exception 'tool call % is not open', e.data ->> 'call_id'; end if;
    elsif e.type = 'approval.requested' then
      perform open_approval(p_session, p_run, owner, e.data) from sessions where id = p_session;
    end if;
  end loop;
end $$;

create or replace function append_event(p_session text, p_run text, p_type text, p_data json) returns void
language plpgsql as $$
begin
  perform append_events(p_session, p_run, json_build_array(json_build_object('type', p_type, 'data', p_data)));
end $$;

create or replace function events_after(p_session text, p_after int, p_limit int default null) returns json
language plpgsql as $$
begin
  return (
    select coalesce(json_agg(e), '[]') from (
      select seq, type, session_id, run_id, to_char(at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as at, data
      from events where session_id = p_session and seq > p_after order by seq limit p_limit
    ) e
  );
end $$;

-- A page ends early once it holds 2 MB, since a gateway keeps one for each client that is behind.
-- Null if the caller has no such session.
create or replace function list_events(p_session text, p_after int, p_limit int) returns json
language plpgsql as $$
declare
  v_fitting int;
begin
  select count(*) into v_fitting from (
    select sum(octet_length(data::text)) over (order by seq rows between unbounded preceding and 1 preceding) as bytes
    from events where session_id = p_session and seq > p_after order by seq limit p_limit
  ) page where coalesce(bytes, 0) < 2e6;
  return (
    select json_build_object('events', events_after(id, p_after, v_fitting), 'last_seq', last_seq)
    from sessions where id = p_session
  );
end $$;
