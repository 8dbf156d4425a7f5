-- Numbers events under the session's row lock, and keeps the tool ledger and approvals in step with them.
create or replace function append_events(p_session text, p_run text, p_events json) returns void
language plpgsql as $$
declare
  v_count int := json_array_length(p_events);
  v_seq int;
  v_owner text;
  e record;
begin
  if v_count = 0 then return; end if;
  update sessions set last_seq = last_seq + v_count, updated_at = now() where id = p_session
    returning last_seq - v_count, owner into strict v_seq, v_owner;

  for e in select * from json_to_recordset(p_events) as (type text, data json) loop
    v_seq := v_seq + 1;
    insert into events (tenant_id, session_id, seq, owner, run_id, type, data)
      values (app_tenant(), p_session, v_seq, v_owner, p_run, e.type, e.data);

    if e.type = 'message.assistant' and p_run is not null then
      insert into tool_calls (tenant_id, run_id, id, owner, name)
        select app_tenant(), p_run, part.call_id, v_owner, part.name
        from json_to_recordset(e.data -> 'parts') as part (type text, call_id text, name text)
        where part.type = 'tool_call';
    elsif e.type in ('tool.started', 'tool.completed') then
      update tool_calls set status = coalesce(e.data ->> 'status', 'started')
        where run_id = p_run and id = e.data ->> 'call_id' and status in ('pending', 'started');
      if not found then raise exception 'tool call % is not open', e.data ->> 'call_id'; end if;
    elsif e.type = 'approval.requested' then
      perform open_approval(p_session, p_run, v_owner, e.data);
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

-- A page ends early once it holds 16 MB. Null if the caller has no such session.
create or replace function list_events(p_session text, p_after int, p_limit int) returns json
language plpgsql as $$
declare
  v_fitting int;
begin
  select count(*) into v_fitting from (
    select sum(octet_length(data::text)) over (order by seq rows between unbounded preceding and 1 preceding) as bytes
    from events where session_id = p_session and seq > p_after order by seq limit p_limit
  ) page where coalesce(bytes, 0) < 16e6;
  return (
    select json_build_object('events', events_after(id, p_after, v_fitting), 'last_seq', last_seq)
    from sessions where id = p_session
  );
end $$;
