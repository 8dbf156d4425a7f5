-- The text that an entry's MAC covers. Changing it would invalidate every stored chain.
create or replace function audit_text(e audit_entries) returns text language sql stable
  return jsonb_build_array(e.id, extract(epoch from e.at), e.actor, e.action, e.target, e.details)::text;

create or replace function tenants_to_seal() returns json
language sql security definer set search_path from current set enable_bitmapscan = off as $$
  select coalesce(json_agg(distinct tenant_id), '[]') from audit_entries where seq is null
$$;

create or replace function tenants_with_audit_retention() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(tenant_id), '[]') from documents
  where kind = 'settings' and body #>> '{audit,retention_days}' is not null
$$;

-- Services cannot update or delete entries. These two functions are all that they can do instead.
create or replace function seal_audit(p_seals json) returns void
language sql security definer set search_path from current as $$
  update audit_entries e set seq = s.seq, mac = s.mac
  from json_to_recordset(p_seals) as s (id text, seq int, mac text)
  where e.tenant_id = app_tenant() and e.id = s.id and e.seq is null
$$;

create or replace function prune_audit(p_through int) returns void
language sql security definer set search_path from current as $$
  delete from audit_entries where tenant_id = app_tenant() and seq <= p_through and at < now() - interval '1 day'
$$;
