-- Writes an audit entry from inside a SQL function. Its id sorts among those of newId: microseconds in base 36.
create or replace function write_audit(p_actor json, p_action text, p_target text, p_details json) returns void
language plpgsql as $$
declare
  v_tick bigint := extract(epoch from clock_timestamp()) * 1e6;
  v_id text := left(md5(gen_random_uuid()::text), 16);
begin
  for digit in 1..11 loop
    v_id := substr('0123456789abcdefghijklmnopqrstuvwxyz', (v_tick % 36)::int + 1, 1) || v_id;
    v_tick := v_tick / 36;
  end loop;
  insert into audit_entries (tenant_id, id, actor, action, target, details) values (
    app_tenant(), 'aud_' || v_id,
    jsonb_build_object('role', coalesce(p_actor ->> 'role', 'system'), 'user', p_actor ->> 'user', 'key', p_actor ->> 'key')
      || jsonb_strip_nulls(jsonb_build_object('person', p_actor -> 'person')),
    p_action, p_target, p_details
  );
end $$;

-- Writes entries ({action, target, details}) in the name of a run's caller.
create or replace function audit_run(r runs, p_entries json) returns void language plpgsql as $$
begin
  perform write_audit(r.caller, action, target, (details || jsonb_build_object('session_id', r.session_id, 'run_id', r.id))::json)
    from json_to_recordset(p_entries) as (action text, target text, details jsonb);
end $$;

-- On the ledger, so that a call is audited however it ends: by its worker, or with its run.
create or replace function audit_execution() returns trigger language plpgsql as $$
begin
  perform write_audit(caller, 'tool.executed', new.id, json_build_object(
    'tool', new.name, 'status', new.status, 'session_id', session_id, 'run_id', id
  )) from runs where id = new.run_id;
  return null;
end $$;

create or replace trigger executed after update on tool_calls
  for each row when (old.status = 'started' and new.status <> 'started') execute function audit_execution();
