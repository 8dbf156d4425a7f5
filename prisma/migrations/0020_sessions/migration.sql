-- Busy tables have no foreign key to `tenants`: every insert would take a share of one row's lock.
create table sessions (
  tenant_id text not null,
  id text not null,
  owner text not null,
  agent text not null,
  revision int,
  title text,
  model text,
  workspace text,
  metadata jsonb not null,
  last_seq int not null default 0,
  run_count int not null default 0,
  active_run_id text,
  forked_from text,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  primary key (tenant_id, id)
) with (fillfactor = 80);
-- Owner first: a lookup by id must not take this index for the primary key's equal.
create index sessions_by_owner on sessions (owner, tenant_id, id);
call protect_tenant_table('sessions');

-- `data` is json, not jsonb, so that a message is replayed to its provider as it was first sent.
create table events (
  tenant_id text not null,
  session_id text not null,
  seq int not null,
  owner text not null,
  run_id text,
  type text not null,
  data json not null,
  at timestamptz not null default now(),
  primary key (tenant_id, session_id, seq),
  foreign key (tenant_id, session_id) references sessions on delete cascade
);
call protect_tenant_table('events');

create table runs (
  tenant_id text not null,
  id text not null,
  session_id text not null,
  owner text not null,
  position int not null,
  after_seq int not null,
  kind text not null,
  status text not null default 'queued'
    check (status in ('queued', 'running', 'waiting', 'completed', 'failed', 'cancelled')),
  caller json not null,
  trace text,
  lease int not null default 0,
  lease_expires_at timestamptz,
  recoveries int not null default 0,
  cancel_requested boolean not null default false,
  woken boolean not null default false,
  waiting_for json not null default '[]',
  agent_revision int,
  output text,
  output_json json,
  error json,
  usage json not null,
  created_at timestamptz not null default now(),
  started_at timestamptz,
  ended_at timestamptz,
  primary key (tenant_id, id),
  foreign key (tenant_id, session_id) references sessions on delete cascade
) with (fillfactor = 80);
create index runs_by_session on runs (session_id, position);
create index runs_queued on runs (tenant_id, created_at) where status = 'queued';
create index runs_running on runs (tenant_id) where status = 'running';
call protect_tenant_table('runs');

-- Input that its run has not yet taken into the history.
create table inbox (
  tenant_id text not null,
  run_id text not null,
  position int not null,
  owner text not null,
  event json not null,
  primary key (tenant_id, run_id, position),
  foreign key (tenant_id, run_id) references runs on delete cascade
);
call protect_tenant_table('inbox');

create table idempotency_keys (
  tenant_id text not null,
  owner text not null,
  key text not null,
  request_hash text not null,
  run_id text not null,
  primary key (tenant_id, owner, key),
  foreign key (tenant_id, run_id) references runs on delete cascade
);
create index idempotency_keys_by_run on idempotency_keys (run_id);
call protect_tenant_table('idempotency_keys');

-- The tool ledger. `status` is pending, started, or the status of the call's one result.
create table tool_calls (
  tenant_id text not null,
  run_id text not null,
  id text not null,
  owner text not null,
  name text not null,
  status text not null default 'pending',
  primary key (tenant_id, run_id, id),
  foreign key (tenant_id, run_id) references runs on delete cascade
);
call protect_tenant_table('tool_calls');

create table workspaces (
  tenant_id text not null references tenants on delete cascade,
  owner text not null,
  name text not null,
  id text not null,
  plane text not null,
  executor text not null,
  created_at timestamptz not null default now(),
  primary key (tenant_id, owner, name)
);
call protect_tenant_table('workspaces');

-- Workspaces whose files an executor has yet to remove. No foreign key: these outlive their tenant.
create table discarded_workspaces (
  tenant_id text not null,
  id text not null,
  plane text not null,
  executor text not null,
  primary key (tenant_id, id)
);
call protect_tenant_table('discarded_workspaces');
