-- Moves a run's waiting input into the history. Returns whether there was any.
create or replace function take_inbox(r runs, p_starting boolean default false) returns boolean
language plpgsql as $$
declare
  v_events json[];
begin
  with taken as (delete from inbox where run_id = r.id returning position, event)
  select array_agg(event order by position) into v_events from taken;
  if p_starting then v_events := v_events || '{"type": "run.started", "data": {}}'::json; end if;
  if v_events is null then return false; end if;
  perform append_events(r.session_id, r.id, to_json(v_events), nullif(p_starting, false));
  return true;
end $$;

-- Ends a run under its session's lock. Each open tool call gets its result here, so the history stays valid.
create or replace function end_run(r runs, p_status text, p_outcome json default '{}') returns void
language plpgsql as $$
declare
  c tool_calls;
begin
  for c in select * from tool_calls where run_id = r.id and status in ('pending', 'started') order by id loop
    -- In the loop, so that a run with no open call pays nothing for it.
    perform cancel_approvals(r.id);
    perform append_event(r.session_id, r.id, 'tool.completed', json_build_object(
      'call_id', c.id,
      'name', c.name,
      'status', case c.status when 'started' then 'unknown' else 'cancelled' end,
      'output', case c.status
        when 'started' then 'The run ended while this call was running. Its outcome is unknown.'
        else 'The run ended before this call started. It did not run.' end
    ));
  end loop;

  -- Input that steered the run is kept. A run that never started leaves the history alone.
  if r.started_at is null then
    delete from inbox where run_id = r.id;
  elsif p_status <> 'completed' then
    perform take_inbox(r);
  end if;

  update runs set status = p_status, lease_expires_at = null, waiting_for = '[]', ended_at = now(),
      output = p_outcome ->> 'output', output_json = p_outcome -> 'output_json', error = p_outcome -> 'error',
      usage = r.usage, agent_revision = r.agent_revision
    where id = r.id;
  perform append_events(r.session_id, r.id, json_build_array(json_build_object(
    'type', 'run.' || p_status, 'data', json_object_agg(key, value)
  )), false) from (
    select * from json_each(p_outcome) where key <> 'status'
    union all select 'usage', r.usage
    union all select 'kind', to_json(r.kind) where r.kind <> 'agent'
  ) fields;
end $$;

-- A run that has a worker is ended by it, so that it can first stop its tools and keep its partial answer.
create or replace function request_cancel(p_run text) returns void language plpgsql as $$
declare
  r runs;
begin
  select * into r from runs where id = p_run for no key update;
  if r.status = 'running' then
    update runs set cancel_requested = true where id = r.id;
  elsif r.status in ('queued', 'waiting') then
    perform end_run(r, 'cancelled');
  end if;
end $$;

create or replace function cancel_run(p_run text) returns json language plpgsql as $$
declare
  v_session text := (select session_id from runs where id = p_run);
  s sessions;
begin
  if v_session is null then perform refuse('not_found', format('There is no run "%s".', p_run)); end if;
  s := lock_session(v_session);
  perform request_cancel(p_run);
  return json_build_object('run', (select r from runs r where id = p_run), 'events', events_after(s.id, s.last_seq));
end $$;

-- Stores input with its run and, if asked, tries to claim that run in the same transaction.
create or replace function accept_run(
  p_session text, p_run json, p_event json, p_when_busy text, p_idempotency json, p_claim boolean, p_remembered text
) returns json language plpgsql as $$
declare
  s sessions := lock_session(p_session);
  r runs := json_populate_record(null::runs, p_run);
  steered runs;
  earlier idempotency_keys;
  v_created boolean := false;
  v_interrupted text;
  v_events json := '[]';
begin
  if p_idempotency is not null then
    perform pg_advisory_xact_lock(hashtextextended(s.tenant_id || (p_idempotency ->> 'key'), 0));
    select * into earlier from idempotency_keys
      where owner = p_idempotency ->> 'owner' and key = p_idempotency ->> 'key';
    if found then
      select * into r from runs where id = earlier.run_id;
      if not found or earlier.request_hash <> p_idempotency ->> 'request_hash' then
        perform refuse('conflict', 'Idempotency-Key: this key was used with another request.');
      end if;
      return json_build_object('run', r, 'created', false, 'events', v_events);
    end if;
  end if;

  if p_when_busy = 'reject' then
    perform refuse('conflict', 'The session has an unfinished run, and when_busy is "reject".')
      from runs where session_id = s.id and ended_at is null;
  elsif p_when_busy = 'steer' then
    -- A run acts and spends as the user who started it, so another member's message gets a run of its own.
    -- So does one that would gain the tools, the agents or the context of another credential.
    select * into steered from runs where id = s.active_run_id and kind = 'agent' and not cancel_requested
      and caller ->> 'user' is not distinct from r.caller ->> 'user'
      and (caller -> 'token')::jsonb - 'hide' is not distinct from (r.caller -> 'token')::jsonb - 'hide'
      and (options ->> 'context' is null or r.caller ->> 'role' in ('admin', 'service'));
    perform refuse('too_large', 'More than 32 MB of input is already waiting for this run.')
      from inbox where run_id = steered.id having sum(octet_length(event::text)) > 32e6;
  elsif p_when_busy = 'interrupt' and s.active_run_id is not null then
    v_interrupted := s.active_run_id;
    perform request_cancel(v_interrupted);
    v_events := events_after(s.id, s.last_seq);
  end if;

  update sessions set run_count = run_count + 1 where id = s.id returning * into s;
  if steered.id is not null then
    r := steered;
  else
    -- The clock, not the transaction's start: the order of runs is the order in which they got the lock.
    insert into runs (tenant_id, id, session_id, owner, position, after_seq, kind, caller, options, trace, usage, created_at, user_slots)
      values (s.tenant_id, r.id, s.id, s.owner, s.run_count, s.last_seq, r.kind, r.caller, r.options, r.trace, r.usage, clock_timestamp(),
        case when r.caller ->> 'user' is not null then user_slots(r.caller ->> 'user') end)
      returning * into r;
    v_created := true;
  end if;
  insert into inbox (tenant_id, run_id, position, owner, event) values (s.tenant_id, r.id, s.run_count, s.owner, p_event);
  if p_idempotency is not null then
    insert into idempotency_keys (tenant_id, owner, key, request_hash, run_id)
      values (s.tenant_id, p_idempotency ->> 'owner', p_idempotency ->> 'key', p_idempotency ->> 'request_hash', r.id);
  end if;

  return json_build_object(
    'run', r, 'created', v_created, 'interrupted', v_interrupted, 'events', v_events,
    'claim', case when p_claim and s.active_run_id is null then claim_locked(s, p_remembered) end
  );
end $$;

-- For compact JSON. Going through jsonb would reorder keys, and a message must keep the form that it was sent in.
create or replace function concat_arrays(a json, b json) returns json language sql stable
  return case when a::text = '[]' then b when b::text = '[]' then a
    else (left(a::text, -1) || ',' || substr(b::text, 2))::json end;

-- A worker's only write: events, then perhaps new input or an outcome. Null if its lease is gone.
-- A run does not complete while input waits for it: it takes that input and goes on.
-- `p_start` ({events, audit, rules}) starts calls, unless the rules that they were judged by have changed.
create or replace function advance_run(
  p_session text, p_run text, p_lease int, p_events json, p_usage json, p_revision int,
  p_take_input boolean, p_outcome json, p_audit json default null, p_start json default null
) returns json language plpgsql as $$
declare
  s sessions := lock_session(p_session);
  r runs;
  v_status text := p_outcome ->> 'status';
  v_rules jsonb;
  v_started boolean := false;
  v_spent boolean;
begin
  select * into r from runs where id = p_run and lease = p_lease and lease_expires_at > clock_timestamp()
    for no key update;
  if not found then return null; end if;
  v_spent := r.usage::text <> p_usage::text or r.agent_revision is distinct from p_revision;
  r.usage := p_usage;
  r.agent_revision := p_revision;

  if p_outcome is null then
    v_rules := jsonb_build_object('config_version', config_version(), 'permission_mode', s.permission_mode);
    v_started := coalesce((p_start -> 'rules')::jsonb = v_rules, false);
  end if;
  perform append_events(s.id, r.id, case when v_started then concat_arrays(p_events, p_start -> 'events') else p_events end);
  if p_audit is not null then perform audit_run(r, p_audit); end if;
  if v_started then perform audit_run(r, p_start -> 'audit'); end if;
  if p_take_input or v_status = 'completed' then
    if take_inbox(r) then v_status := null; end if;
  end if;

  if v_status in ('completed', 'failed', 'cancelled') then
    perform end_run(r, v_status, p_outcome);
  elsif v_status is not null and r.cancel_requested then
    perform end_run(r, 'cancelled');
  elsif v_status = 'waiting' and not r.woken then
    update runs set status = 'waiting', waiting_for = p_outcome -> 'waiting_for', lease_expires_at = null,
      usage = p_usage, agent_revision = p_revision where id = r.id;
    perform append_event(s.id, r.id, 'run.waiting', json_build_object('waiting_for', p_outcome -> 'waiting_for'));
  elsif v_status is not null then
    update runs set status = 'queued', lease_expires_at = null, usage = p_usage, agent_revision = p_revision
      where id = r.id;
  elsif v_spent then
    update runs set usage = p_usage, agent_revision = p_revision where id = r.id;
  end if;

  return json_build_object(
    'events', events_after(s.id, s.last_seq),
    'released', v_status is not null,
    'started', v_started,
    'rules', v_rules,
    'cancel_requested', r.cancel_requested,
    'others_queued', v_status is not null and any_queued()
  );
end $$;

-- What a run waits for has happened. One that has not yet parked is marked, so that it will not.
create or replace function wake_run(p_run text) returns void language plpgsql as $$
begin
  perform lock_session(session_id) from runs where id = p_run;
  update runs set woken = true, waiting_for = '[]', status = case status when 'waiting' then 'queued' else status end
    where id = p_run and ended_at is null;
end $$;

create or replace function find_run(p_run text) returns json language plpgsql as $$
begin
  return (select to_json(r) from runs r where id = p_run);
end $$;

create or replace function list_runs(p_session text, p_before text, p_limit int) returns json language plpgsql as $$
begin
  return (
    select (
      select coalesce(json_agg(r), '[]') from (
        select * from runs
        where session_id = s.id and (p_before is null or position < (select position from runs where id = p_before))
        order by position desc limit p_limit
      ) r
    ) from sessions s where id = p_session
  );
end $$;
