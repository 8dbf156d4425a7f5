alter table sessions add column permission_mode text;
alter table runs add column options json not null default '{}';

-- `request` is the data of the event approval.requested.
create table approvals (
  tenant_id text not null,
  id text not null,
  owner text not null,
  session_id text not null,
  run_id text not null,
  call_id text not null,
  request json not null,
  requires_admin boolean not null,
  status text not null default 'pending' check (status in ('pending', 'allowed', 'denied', 'expired', 'cancelled')),
  resolution json,
  created_at timestamptz not null default now(),
  expires_at timestamptz not null,
  resolved_at timestamptz,
  primary key (tenant_id, id),
  foreign key (tenant_id, run_id) references runs on delete cascade
);
create index approvals_by_run on approvals (run_id);
create index approvals_by_session on approvals (session_id);
create index approvals_by_owner on approvals (owner, tenant_id, id);
create index approvals_due on approvals (expires_at) where status = 'pending';
call protect_tenant_table('approvals');

-- A file that an agent sent goes with its session. An upload has none.
create table files (
  tenant_id text not null references tenants on delete cascade,
  id text not null,
  owner text not null,
  session_id text,
  name text not null,
  media_type text not null,
  size int not null,
  sha256 text not null,
  content bytea not null,
  created_at timestamptz not null default now(),
  primary key (tenant_id, id),
  foreign key (tenant_id, session_id) references sessions on delete cascade
);
create index files_by_owner on files (owner, tenant_id, id);
create index files_by_session on files (session_id);
call protect_tenant_table('files');
