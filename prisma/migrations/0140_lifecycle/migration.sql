-- Export, import and erasure cover every table with a tenant_id, unless that column's comment says
-- 'transient' (erased, but not exported) or 'outlives' (neither).
comment on column budget_holds.tenant_id is 'transient';
comment on column budget_spending.tenant_id is 'transient';
comment on column provider_slots.tenant_id is 'transient';
comment on column discarded_workspaces.tenant_id is 'outlives';
comment on column discarded_mcp_links.tenant_id is 'outlives';
comment on column ended_sessions.tenant_id is 'outlives';

-- Of an imported tenant: the id that its audit chain began under, and the time up to which its usage
-- was another tenant's to pay for.
alter table tenants add column origin_id text, add column imported_at timestamptz;

alter table usage_records add column operator_paid boolean default false;

-- Vouches for an entry from which a user's text was erased after it had been sealed.
alter table audit_entries add column redaction text;

create index runs_waiting on runs (tenant_id) where status = 'waiting';

-- An erasure that has begun. `subject` is `tenant` or `user:ID`, and `account` is what a tenant is billed as.
create table erasures (
  tenant_id text not null,
  subject text not null,
  account jsonb,
  started_at timestamptz not null default now(),
  purged_at timestamptz,
  primary key (tenant_id, subject)
);
call protect_tenant_table('erasures');
comment on column erasures.tenant_id is 'outlives';

-- Workspaces that an import is writing. They are discarded unless it commits.
create table staged_workspaces (
  tenant_id text not null,
  id text not null,
  plane text not null,
  executor text not null,
  primary key (tenant_id, id)
);
call protect_tenant_table('staged_workspaces');
comment on column staged_workspaces.tenant_id is 'outlives';

-- What erased tenants had used.
create table billing_totals (
  code text not null,
  labels jsonb not null,
  month date not null,
  provider text not null,
  operator_paid boolean not null,
  requests bigint not null,
  unpriced_requests bigint not null,
  input_tokens bigint not null,
  output_tokens bigint not null,
  cache_read_tokens bigint not null,
  cache_write_tokens bigint not null,
  cost_nanos numeric not null
);
alter table billing_totals enable row level security, force row level security;
create policy in_scope on billing_totals using ((select current_setting('app.platform', true) = 'on'));
create policy migrator on billing_totals to current_user using (true);
comment on table billing_totals is 'read-only';
