-- `next_at` is null while a schedule is paused or spent, and the epoch while its first time is still to be found.
create table schedules (
  tenant_id text not null references tenants on delete cascade,
  owner text not null,
  name text not null,
  id text not null,
  revision int not null default 1,
  spec jsonb not null,
  actor jsonb not null,
  built_in boolean not null default false,
  next_at timestamptz,
  failures int not null default 0,
  paused_reason text,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, owner, name)
);
create unique index schedules_by_id on schedules (tenant_id, id);
create index schedules_due on schedules (next_at, tenant_id) where next_at is not null;
create index schedules_due_by_tenant on schedules (tenant_id, next_at) where next_at is not null;
call protect_tenant_table('schedules');

-- All that the scheduler starts: occurrences, hooks' tasks, workflow runs and their steps.
-- (source, key) makes each one unique: a schedule and an instant, a sender and a request id, a run and a step.
-- `due_at` is when to look at it next. It is null once it has ended, and while it waits behind another in its lane.
create table launches (
  tenant_id text not null,
  id text not null,
  owner text not null,
  kind text not null check (kind in ('occurrence', 'agent_task', 'hook_task', 'workflow_run', 'step')),
  source text not null,
  key text not null,
  lane text,
  parent_id text,
  plan json not null,
  status text not null default 'pending'
    check (status in ('pending', 'running', 'waiting', 'completed', 'failed', 'cancelled', 'skipped', 'missed')),
  session_id text,
  run_id text,
  workflow text,
  workflow_revision int,
  output text,
  error json,
  due_at timestamptz,
  claims int not null default 0,
  woken boolean not null default false,
  cancel_requested boolean not null default false,
  created_at timestamptz not null default clock_timestamp(),
  started_at timestamptz,
  ended_at timestamptz,
  primary key (tenant_id, id),
  unique (tenant_id, source, key, owner),
  foreign key (tenant_id, parent_id) references launches on delete cascade
);
create index launches_by_source on launches (source, tenant_id, id);
create index launches_by_parent on launches (parent_id) where parent_id is not null;
create index launches_in_lane on launches (lane, created_at) where lane is not null and ended_at is null;
create index launches_of_workflows on launches (owner, tenant_id, id) where workflow is not null;
create index launches_due on launches (due_at, tenant_id) where due_at is not null;
create index launches_due_by_tenant on launches (tenant_id, due_at) where due_at is not null;
create index launches_by_age on launches (ended_at) where ended_at is not null and parent_id is null;
call protect_tenant_table('launches');

-- The session that the launches of one key continue.
create table continued_sessions (
  tenant_id text not null references tenants on delete cascade,
  owner text not null,
  key text not null,
  session_id text not null,
  primary key (tenant_id, owner, key)
);
call protect_tenant_table('continued_sessions');

-- What a named hook has already been sent. One delivery may hold many alerts, and one task many deliveries.
create table hook_receipts (
  tenant_id text not null,
  key text not null,
  launch_id text not null,
  primary key (tenant_id, key),
  foreign key (tenant_id, launch_id) references launches on delete cascade
);
create index hook_receipts_by_launch on hook_receipts (launch_id);
call protect_tenant_table('hook_receipts');

create index hooks_by_path on documents ((body ->> 'path')) where kind = 'hooks';
