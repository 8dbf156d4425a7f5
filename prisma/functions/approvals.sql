-- An approval is made by its event, so that it is written under the worker's lease.
-- The same event in the session of a parent makes no second one.
create or replace function open_approval(p_session text, p_run text, p_owner text, p_request json) returns void
language plpgsql as $$
begin
  insert into approvals (tenant_id, id, owner, session_id, run_id, call_id, request, requires_admin, expires_at) values (
    app_tenant(), p_request ->> 'approval_id', p_owner, p_session, p_run, p_request ->> 'call_id', p_request,
    (p_request ->> 'requires_admin')::boolean, (p_request ->> 'expires_at')::timestamptz
  ) on conflict do nothing;
  if found then perform tell_ancestors(p_run, 'approval.requested', p_request); end if;
end $$;

-- Under the session's lock. `p_audited` is what the audit may say of the resolution: it holds no secret.
create or replace function close_approval(
  a approvals, p_status text,
  p_resolution json default '{"decision": null, "input": null, "reason": null, "by": null}', p_audited json default '{}'
) returns void language plpgsql as $$
declare
  v_event json := p_resolution::jsonb || jsonb_build_object('approval_id', a.id, 'call_id', a.call_id, 'status', p_status);
begin
  update approvals set status = p_status, resolution = p_resolution, resolved_at = now() where id = a.id;
  perform append_event(a.session_id, a.run_id, 'approval.resolved', v_event);
  perform tell_ancestors(a.run_id, 'approval.resolved', v_event);
  perform write_audit(p_resolution -> 'by', 'approval.' || p_status, a.call_id, (p_audited::jsonb || jsonb_build_object(
    'approval_id', a.id, 'tool', a.request -> 'name', 'session_id', a.session_id, 'run_id', a.run_id
  ))::json);
end $$;

-- The call gets its result with the refusal, so no crash can leave it open.
create or replace function refuse_call(a approvals, p_output text) returns void language plpgsql as $$
begin
  perform append_event(a.session_id, a.run_id, 'tool.completed',
    json_build_object('call_id', id, 'name', name, 'status', 'denied', 'output', p_output)
  ) from tool_calls where run_id = a.run_id and id = a.call_id and status = 'pending';
end $$;

create or replace function cancel_approvals(p_run text) returns void language plpgsql as $$
declare
  a approvals;
begin
  for a in select * from approvals where run_id = p_run order by created_at, id loop
    if a.status = 'pending' then perform close_approval(a, 'cancelled'); end if;
  end loop;
end $$;

-- Returns the events that it appended.
create or replace function decide_approval(p_session text, p_id text, p_resolution json, p_audited json) returns json
language plpgsql as $$
declare
  s sessions := lock_session(p_session);
  a approvals;
begin
  select * into strict a from approvals where id = p_id;
  if a.status = 'expired' or (a.status = 'pending' and a.expires_at <= clock_timestamp()) then
    perform refuse('conflict', 'This approval has expired, so the call was denied.');
  elsif a.status = 'cancelled' then
    perform refuse('conflict', 'This approval was cancelled: its run has ended.');
  elsif a.status <> 'pending' then
    perform refuse('conflict', format('This approval was already %s.', a.status));
  end if;

  if p_resolution ->> 'decision' = 'deny' then
    perform close_approval(a, 'denied', p_resolution, p_audited);
    perform refuse_call(a, 'The approver denied this call' || coalesce(': ' || nullif(p_audited ->> 'reason', ''), '.'));
  else
    perform close_approval(a, 'allowed', p_resolution, p_audited);
  end if;
  perform wake_run(a.run_id);
  return events_after(s.id, s.last_seq);
end $$;

create or replace function expire_approval(p_session text, p_id text) returns json language plpgsql as $$
declare
  s sessions := lock_session(p_session);
  a approvals;
begin
  select * into strict a from approvals where id = p_id;
  if a.status = 'pending' then
    perform close_approval(a, 'expired');
    perform refuse_call(a, 'Nobody decided on this call before its approval expired. It did not run.');
    perform wake_run(a.run_id);
  end if;
  return events_after(s.id, s.last_seq);
end $$;

create or replace function due_approvals() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(due), '[]') from (
    select tenant_id, id, owner, session_id from approvals
    where status = 'pending' and expires_at <= now() order by expires_at limit 200
  ) due
$$;

-- Whether an approver with one of the roles has allowed this for the rest of the session.
create or replace function is_granted(p_session text, p_grant text, p_roles jsonb) returns json
language plpgsql as $$
begin
  return to_json(exists (
    select from approvals
    where session_id = p_session and resolution ->> 'decision' = 'allow_session' and request ->> 'grant' = p_grant
      and p_roles ? (resolution #>> '{by,role}')
  ));
end $$;
