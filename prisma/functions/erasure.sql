-- Suspends the tenant or user, and notes the erasure, so that any gateway can finish it. False if there is no such user.
create or replace function begin_erasure(p_subject text) returns boolean language plpgsql as $$
begin
  if exists (select from erasures where subject = p_subject and purged_at is null) then return true; end if;
  if p_subject = 'tenant' then
    update tenants set spec = spec || '{"status": "suspended"}', config_version = config_version + 1 where id = app_tenant();
  else
    update users set status = 'suspended' where id = substr(p_subject, 6);
  end if;
  if not found then return false; end if;
  insert into erasures (tenant_id, subject, account)
    select id, p_subject, jsonb_build_object('code', code, 'labels', spec -> 'labels', 'imported_at', imported_at)
    from tenants where id = app_tenant()
    on conflict (tenant_id, subject) do update set started_at = now(), purged_at = null;
  return true;
end $$;

create or replace function refuse_while_erasing() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  if exists (
    select from erasures where purged_at is null and (tenant_id, subject) = (
      coalesce(to_jsonb(old) ->> 'tenant_id', old.id), case tg_table_name when 'users' then 'user:' || old.id else 'tenant' end
    )
  ) then
    perform refuse('conflict', format('This %s is being erased.', rtrim(tg_table_name, 's')));
  end if;
  return new;
end $$;

create or replace trigger stays_suspended before update of spec on tenants
  for each row when (new.spec ->> 'status' = 'active') execute function refuse_while_erasing();
create or replace trigger stays_suspended before update of status on users
  for each row when (new.status = 'active') execute function refuse_while_erasing();

-- Asks the subject's workers to stop. It is drained once they have, and its model calls are paid for, or after 20 s.
create or replace function drain_erasure(p_subject text) returns json language plpgsql as $$
declare
  r runs;
  v_running json[] := '{}';
begin
  -- A user's runs in a group's session outlast the purge, so those that are not running must end too.
  for r in
    select * from (
      select * from runs where tenant_id = app_tenant() and status = 'running'
      union all select * from runs where tenant_id = app_tenant() and status = 'queued' and p_subject not in ('tenant', owner)
      union all select * from runs where tenant_id = app_tenant() and status = 'waiting' and p_subject not in ('tenant', owner)
    ) unfinished where p_subject in ('tenant', owner, 'user:' || (caller ->> 'user')) order by session_id
  loop
    perform from sessions where id = r.session_id for no key update;
    perform request_cancel(r.id);
    v_running := v_running || json_build_object('session_id', r.session_id, 'run_id', r.id);
  end loop;
  return json_build_object('running', v_running, 'drained',
    not exists (select from erasures where subject = p_subject and started_at > now() - interval '20 seconds') or (
      cardinality(v_running) = 0
      and not exists (select from budget_holds where p_subject in ('tenant', 'user:' || (record ->> 'user_id')))
    )
  );
end $$;

create or replace function purge_tenant(p_account jsonb) returns void language plpgsql as $$
begin
  perform lock_ledger();
  insert into billing_totals select * from billable_usage(
    app_tenant(), p_account ->> 'code', p_account -> 'labels', (p_account ->> 'imported_at')::timestamptz, '-infinity', 'infinity'
  );
  perform delete_rows();
  delete from tenants where id = app_tenant();
end $$;

create or replace function purge_user(p_user text) returns void language plpgsql as $$
begin
  perform delete_rows(p_user);
  update usage_records set user_id = null, session_id = null, run_id = null where (tenant_id, user_id) = (app_tenant(), p_user);
  -- Last, since the tenant's model calls wait for this lock.
  perform lock_ledger();
  delete from budget_spending where (tenant_id, subject) = (app_tenant(), 'user:' || p_user);
end $$;

-- The first purge is one transaction. Busy tables have no foreign key that would stop a request which was
-- already under way from writing to them afterwards, so a second one follows a minute later and ends the erasure.
create or replace function purge_erasure(p_subject text) returns void
language plpgsql security definer set search_path from current set enable_seqscan = on set enable_bitmapscan = on as $$
declare
  e erasures;
begin
  select * into e from erasures where (tenant_id, subject) = (app_tenant(), p_subject) for update;
  if not found or e.purged_at > now() - interval '1 minute' then return; end if;

  if p_subject = 'tenant' then
    perform purge_tenant(e.account);
  else
    -- A new user of that id keeps their data. The stand-in row keeps one from arriving meanwhile.
    insert into users (tenant_id, id) select id, substr(p_subject, 6) from tenants where id = e.tenant_id on conflict do nothing;
    if found or e.purged_at is null then perform purge_user(substr(p_subject, 6)); end if;
  end if;

  delete from erasures where (tenant_id, subject) = (e.tenant_id, e.subject) and purged_at is not null;
  update erasures set purged_at = clock_timestamp() where (tenant_id, subject) = (e.tenant_id, e.subject);
end $$;

-- What a crash has left: discards the workspaces of imports that are no more, and returns the erasures that are due.
create or replace function sweep_lifecycle() returns json
language sql security definer set search_path from current as $$
  with abandoned as (
    delete from staged_workspaces where pg_try_advisory_xact_lock(hashtextextended('import ' || tenant_id, 0)) returning *
  ), discarded as (
    insert into discarded_workspaces select * from abandoned on conflict do nothing
  )
  select coalesce(json_agg(json_build_object('tenant', tenant_id, 'subject', subject, 'purged', purged_at is not null)), '[]')
  from erasures where purged_at is null or purged_at <= now() - interval '1 minute'
$$;

-- The details of an audit entry that quote or identify a user.
create or replace function personal_details() returns text[] language sql immutable
  return '{input,reason,identities}'::text[];

-- Only for a user who is being erased, and `redaction` must vouch for what is left.
create or replace function redact_audit(p_user text, p_redactions json) returns void
language sql security definer set search_path from current as $$
  update audit_entries e set details = details - personal_details(), redaction = r.redaction
  from json_to_recordset(p_redactions) as r (id text, redaction text)
  where e.tenant_id = app_tenant() and e.id = r.id
    and exists (select from erasures where (tenant_id, subject) = (e.tenant_id, 'user:' || p_user))
$$;
