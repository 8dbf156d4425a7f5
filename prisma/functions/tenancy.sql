-- Sets the scope until the transaction ends, so that a pooled connection keeps nothing of it.
create or replace function enter_scope(p_tenant text, p_owners text[]) returns boolean language sql
  return set_config('app.tenant', p_tenant, true) || set_config('app.owners', p_owners::text, true) is not null;

-- The same for a hot function. Its statements find rows by key, so one plan serves all arguments, and
-- that plan must use the index although it was made while the table was small.
create or replace function enter_call(p_tenant text, p_owners text[]) returns boolean language sql
  return enter_scope(p_tenant, p_owners) and set_config('plan_cache_mode', 'force_generic_plan', true)
    || set_config('enable_seqscan', 'off', true) || set_config('enable_bitmapscan', 'off', true) is not null;

-- An expected failure. It reaches the caller as a TenonError with this code and message.
create or replace function refuse(p_code text, p_message text) returns void language plpgsql as $$
begin
  raise exception using errcode = 'TN000', message = p_code || ': ' || p_message;
end $$;

-- Services cache a tenant's configuration by this version, and learn it as they claim a run.
create or replace function count_config_change() returns trigger language plpgsql as $$
begin
  update tenants set config_version = config_version + 1 where id = coalesce(new.tenant_id, old.tenant_id);
  return null;
end $$;

create or replace trigger config_changed after insert or update or delete on documents
  for each row execute function count_config_change();
create or replace trigger config_changed after insert or update or delete on secrets
  for each row execute function count_config_change();

create or replace function config_version() returns int language sql stable
  return (select config_version from tenants where id = app_tenant());
