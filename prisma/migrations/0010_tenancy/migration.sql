-- A transaction's scope. Unset and empty both read as null, which matches no row.
create function app_tenant() returns text language sql stable parallel safe
  return nullif(current_setting('app.tenant', true), '');

create function app_owners() returns text[] language sql stable parallel safe
  return nullif(current_setting('app.owners', true), '')::text[];

-- Forces row-level security on a table: by tenant and, if it has an `owner` column, by owner too.
-- The migrating role keeps its access, for migrations and for SECURITY DEFINER functions.
create procedure protect_tenant_table(target regclass) language plpgsql as $$
declare
  rule text := 'tenant_id = (select app_tenant())';
begin
  if exists (select from pg_attribute where attrelid = target and attname = 'owner') then
    rule := rule || ' and ((select ''*'' = any (app_owners())) or owner = any ((select app_owners())::text[]))';
  end if;
  execute format('alter table %s enable row level security, force row level security', target);
  execute format('create policy in_scope on %s using (%s)', target, rule);
  execute format('create policy migrator on %s to current_user using (true)', target);
end $$;

create table tenants (
  id text primary key check (id ~ '^[a-z0-9]+$'),
  code text not null unique,
  spec jsonb not null,
  data_key bytea not null,
  config_version int not null default 1,
  created_at timestamptz not null default now()
);
alter table tenants enable row level security, force row level security;
create policy in_scope on tenants
  using (id = (select app_tenant()) or (select current_setting('app.platform', true) = 'on'));
create policy migrator on tenants to current_user using (true);

create table users (
  tenant_id text not null references tenants on delete cascade,
  id text not null,
  groups text[] not null default '{}',
  identities text[] not null default '{}',
  status text not null default 'active',
  created_at timestamptz not null default now(),
  primary key (tenant_id, id)
);
call protect_tenant_table('users');

create table keys (
  tenant_id text not null references tenants on delete cascade,
  id text not null,
  hash text not null,
  role text not null,
  user_id text,
  name text,
  expires_at timestamptz,
  created_at timestamptz not null default now(),
  primary key (tenant_id, id),
  foreign key (tenant_id, user_id) references users on delete cascade
);
create index keys_by_hash on keys (hash);
call protect_tenant_table('keys');

create table secrets (
  tenant_id text not null references tenants on delete cascade,
  name text not null,
  sealed bytea not null,
  generated boolean not null,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, name)
);
call protect_tenant_table('secrets');

-- Bodies are json, not jsonb, which would reorder keys and so change a prompt's prefix.
create table documents (
  tenant_id text not null references tenants on delete cascade,
  kind text not null,
  name text not null,
  revision int not null,
  body json not null,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, kind, name)
);
call protect_tenant_table('documents');

create table document_revisions (
  tenant_id text not null references tenants on delete cascade,
  kind text not null,
  name text not null,
  revision int not null,
  body json not null,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, kind, name, revision)
);
call protect_tenant_table('document_revisions');

create table audit_entries (
  tenant_id text not null,
  id text not null,
  at timestamptz not null default now(),
  actor jsonb not null,
  action text not null,
  target text not null,
  details jsonb not null,
  primary key (tenant_id, id)
);
call protect_tenant_table('audit_entries');
comment on table audit_entries is 'append-only';
