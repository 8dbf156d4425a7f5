create or replace function tenant_of_key(p_hash text) returns text
language plpgsql stable security definer set search_path from current as $$
begin
  return (select tenant_id from keys where hash = p_hash);
end $$;

-- As definer, because under row-level security Postgres does not use an index for @>.
create or replace function user_with_identity(p_identity text) returns text
language plpgsql stable security definer set search_path from current set enable_bitmapscan = on as $$
begin
  return (
    with linked as materialized (select tenant_id, id from users where identities @> array[p_identity])
    select id from linked where tenant_id = app_tenant() limit 1
  );
end $$;

-- A digest of all that could end a stream which a key or a user has opened.
create or replace function access_mark(t tenants, p_origins json, k keys, u users) returns text language sql stable
  return md5(json_build_array(
    t.spec -> 'status', t.spec -> 'oidc', p_origins, k.id, k.expires_at, u.status, u.groups, u.identities, u.created_at
  )::text);

-- All that decides a request: the tenant, the key if there is one, and the user, who may be known by an identity.
create or replace function find_access(p_key text, p_user text, p_identity text) returns json language plpgsql as $$
declare
  t tenants;
  k keys;
  u users;
  v_settings json;
begin
  select * into t from tenants where id = app_tenant();
  if not found then return null; end if;
  select body into v_settings from documents where kind = 'settings' and name = 'tenant';
  select * into k from keys where id = p_key;
  if p_identity is not null then p_user := coalesce(user_with_identity(p_identity), p_user); end if;
  select * into u from users where id = coalesce(p_user, k.user_id);
  return json_build_object(
    'tenant', json_build_object('id', t.id, 'code', t.code, 'spec', t.spec, 'config_version', t.config_version),
    'user_limits', v_settings -> 'user_limits',
    'allowed_origins', v_settings -> 'allowed_origins',
    'key', case when k.id is not null then to_json(k) end,
    'user', case when u.id is not null then to_json(u) end,
    'mark', access_mark(t, v_settings -> 'allowed_origins', k, u)
  );
end $$;

-- Only the tenant's id is looked up across tenants.
create or replace function find_key(p_hash text, p_user text) returns json language plpgsql as $$
begin
  perform enter_call(coalesce(tenant_of_key(p_hash), ''), '{}');
  return find_access((select id from keys where hash = p_hash), p_user, null);
end $$;

-- The places in a list of {tenant, key, user, mark} at which the mark no longer holds.
create or replace function changed_access(p_subjects json) returns json
language sql stable security definer set search_path from current as $$
  select coalesce(json_agg(s.place - 1), '[]')
  from rows from (json_to_recordset(p_subjects) as (tenant text, key text, "user" text, mark text))
    with ordinality as s (tenant, key, "user", mark, place)
  where s.mark <> access_mark(
    (select t from tenants t where id = s.tenant),
    (select body -> 'allowed_origins' from documents where (tenant_id, kind, name) = (s.tenant, 'settings', 'tenant')),
    (select k from keys k where (tenant_id, id) = (s.tenant, s.key)),
    (select u from users u where (tenant_id, id) = (s.tenant, s."user"))
  )
$$;

-- A preflight has no credential, so it is answered for the origins of all tenants.
create or replace function listed_origins() returns json
language sql stable security definer set search_path from current as $$
  select coalesce(json_agg(distinct origin), '[]')
  from tenants t
    join documents d on (d.tenant_id, d.kind, d.name) = (t.id, 'settings', 'tenant'),
    json_array_elements_text(d.body -> 'allowed_origins') origin
$$;

create or replace function user_slots(p_user text) returns int language plpgsql stable as $$
begin
  return coalesce(
    (select limits ->> 'concurrent_runs' from users where id = p_user),
    (select body #>> '{user_limits,concurrent_runs}' from documents where kind = 'settings' and name = 'tenant')
  );
end $$;
