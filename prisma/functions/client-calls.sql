-- Asking again, after a resume or a crash, keeps the first deadline.
create or replace function open_client_call(p_run text, p_id text, p_seconds int) returns json language plpgsql as $$
begin
  insert into client_calls (tenant_id, run_id, id, owner, expires_at)
    select tenant_id, id, p_id, owner, now() + make_interval(secs => p_seconds) from runs where id = p_run
    on conflict do nothing;
  return (select to_json(c) from client_calls c where run_id = p_run and id = p_id);
end $$;

-- Returns the run. Posting the same result again changes nothing, so that a client can retry.
create or replace function answer_client_call(p_run text, p_id text, p_result jsonb, p_user text, p_backend boolean)
returns json language plpgsql as $$
declare
  c client_calls;
begin
  perform lock_session(session_id) from runs where id = p_run;
  if not found then perform refuse('not_found', format('There is no run "%s".', p_run)); end if;
  perform refuse('forbidden', 'This run takes results only from the user or the backend that started it.') from runs
    where id = p_run
      and (caller ->> 'user' is distinct from p_user or (caller ->> 'role' in ('admin', 'service') and not p_backend));
  select * into c from client_calls where run_id = p_run and id = p_id;
  if not found then
    perform refuse('invalid_request', format('call_id: this run has not asked its client for "%s".', p_id));
  end if;
  if c.result = p_result then return find_run(p_run); end if;

  if c.result ->> 'status' in ('ok', 'error') then
    perform refuse('conflict', 'This call already has another result.');
  elsif c.expires_at <= clock_timestamp() then
    perform refuse('conflict', 'The deadline of this call has passed.');
  end if;
  perform refuse('conflict', 'The run has ended.') from runs where id = p_run and ended_at is not null;
  update client_calls set result = p_result where run_id = p_run and id = p_id;
  perform wake_run(p_run);
  return find_run(p_run);
end $$;

create or replace function due_client_calls() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(due), '[]') from (
    select tenant_id, run_id, id, owner from client_calls
    where result is null and expires_at <= now() order by expires_at limit 200
  ) due
$$;

-- The client may have acted without saying so, and so the outcome is unknown.
create or replace function expire_client_call(p_run text, p_id text) returns void language plpgsql as $$
begin
  perform lock_session(session_id) from runs where id = p_run;
  update client_calls set result = '{"status": "unknown", "output": "The client gave no result before the deadline."}'
    where run_id = p_run and id = p_id and result is null;
  if found then perform wake_run(p_run); end if;
end $$;
