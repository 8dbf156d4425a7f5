-- For the WHEN clause of a trigger that must not take imported rows for news.
create or replace function importing() returns boolean language sql stable
  return coalesce(current_setting('app.importing', true) = 'on', false);

-- These ids go into bus subjects and paths.
create or replace function checked_id(p_id text) returns text language plpgsql immutable as $$
begin
  if p_id !~ '^[A-Za-z0-9_-]{1,128}$' then
    raise exception using errcode = 'invalid_text_representation', message = format('%s is not an id', to_json(left(p_id, 200)));
  end if;
  return p_id;
end $$;

-- Sweeps that serve all tenants do arithmetic on times.
create or replace function checked_time(p_time text) returns timestamptz language plpgsql stable as $$
begin
  if p_time::timestamptz not between '0001-01-01Z' and '10000-01-01Z' then
    raise exception using errcode = 'datetime_field_overflow', message = format('the time %s is out of range', p_time);
  end if;
  return p_time;
end $$;

-- Empties a tenant that has no more than it was created with, and some keys.
create or replace function clear_unused_tenant() returns void
language plpgsql security definer set search_path from current as $$
declare
  t tenant_tables;
  v_used boolean;
begin
  perform from tenants where id = app_tenant() for update;
  for t in select * from tenant_tables where exported and name not in ('keys', 'audit_entries', 'audit_heads', 'documents') loop
    execute format('select count(*) > $2 from (select from %s where tenant_id = $1 limit 2) found', t.relation)
      into v_used using app_tenant(), (t.name = 'document_revisions')::int;
    if v_used then
      perform refuse('conflict', 'This tenant is in use. Erase it first, or import under another code.');
    end if;
  end loop;
  perform delete_rows();
end $$;

-- Makes the tenant's row from the archive's, or takes over an unused one. Its caches follow config_version.
create or replace function begin_import(p_tenant jsonb, p_exists boolean) returns void language plpgsql as $$
declare
  v_columns text := (
    select string_agg(quote_ident(attname), ', ') from pg_attribute
    where attrelid = 'tenants'::regclass and attnum > 0 and p_tenant ? attname and attname <> 'config_version'
  );
begin
  perform pg_advisory_xact_lock(hashtextextended('import ' || app_tenant(), 0));
  perform set_config('app.importing', 'on', true);
  set constraints all deferred;
  if p_exists then perform clear_unused_tenant(); end if;
  execute format(case when p_exists
    then 'update tenants set (%1$s) = (select %1$s from jsonb_populate_record(null::tenants, $1)) where id = app_tenant()'
    else 'insert into tenants (%1$s) select %1$s from jsonb_populate_record(null::tenants, $1)' end, v_columns
  ) using p_tenant;
  update tenants set config_version = config_version + 1, imported_at = now() where id = app_tenant();
end $$;

-- A key or an address under /in/ finds its tenant by itself, so one that another tenant has stays theirs.
create or replace function yield_taken_credentials() returns json
language sql security definer set search_path from current as $$
  with dropped as (
    delete from keys k where tenant_id = app_tenant()
      and exists (select from keys where hash = k.hash and tenant_id <> k.tenant_id)
    returning id
  ), moved as (
    update documents d set body = (body::jsonb || jsonb_build_object(
        'path', '/in/' || left(replace(gen_random_uuid()::text || gen_random_uuid(), '-', ''), 48)
      ))::json
      where tenant_id = app_tenant() and body ->> 'path' in (
        select body ->> 'path' from documents where tenant_id <> app_tenant() and starts_with(body ->> 'path', '/in/')
      )
      returning kind || '/' || name as name
  )
  select json_build_object('keys', (select count(*) from dropped), 'documents', array(select name from moved))
$$;

-- Returns how many runs it cancelled: the journal that says what their tools did is on another executor.
create or replace function finish_import() returns int language plpgsql as $$
declare
  r runs;
  v_cancelled int := 0;
begin
  set constraints all immediate;
  perform refuse('invalid_request', format('The archive lacks the files of the workspace "%s".', name))
    from workspaces where executor = '';
  perform refuse('invalid_request', 'The archive has usage at a negative cost.') from usage_records where cost_nanos < 0;
  -- Workers serve all tenants from one queue, which a run that can never be claimed would block.
  perform refuse('invalid_request', format('The archive''s run "%s" does not fit its session.', run.id))
    from runs run join sessions s on s.id = run.session_id
    where run.owner <> s.owner or (run.ended_at is null) <> (run.status in ('queued', 'running', 'waiting'));
  update usage_records set at = now() where at > now();
  update mcp_links set proxy = null, refreshing_until = null;
  delete from staged_workspaces;

  for r in
    select * from runs where ended_at is null
      and (status = 'running' or exists (select from tool_calls where run_id = runs.id and status = 'started'))
  loop
    perform end_run(r, 'cancelled');
    v_cancelled := v_cancelled + 1;
  end loop;
  return v_cancelled;
end $$;
