-- The outbox. `document` names the configuration that asked for a delivery, such as subscriptions/ops:
-- those are the admins' to see, and have an owner so that they are erased with the user they tell of.
create table deliveries (
  tenant_id text not null,
  id text not null,
  owner text not null,
  document text,
  cause text,
  event text not null,
  body json not null,
  destination json not null,
  status text not null default 'pending' check (status in ('pending', 'delivered', 'failed')),
  tries int not null default 0,
  attempts jsonb not null default '[]',
  due_at timestamptz default now(),
  created_at timestamptz not null default now(),
  primary key (tenant_id, id)
);
create index deliveries_due on deliveries (due_at, tenant_id) where due_at is not null;
create index deliveries_due_by_tenant on deliveries (tenant_id, due_at) where due_at is not null;
create index deliveries_by_cause on deliveries (cause) where cause is not null;
create index deliveries_by_age on deliveries (created_at) where due_at is null;
call protect_tenant_table('deliveries');
