-- The judge's ledger. `inquiry` is the only column that can hold what a user wrote.
create table decisions (
  tenant_id text not null,
  id text not null,
  owner text not null,
  session_id text not null,
  run_id text not null,
  agent text not null,
  at timestamptz not null,
  point text not null,
  mode text not null,
  reason text,
  outcome json,
  judged json,
  differs boolean not null,
  answers json,
  model text,
  latency_ms int not null,
  cost_usd double precision not null,
  error text,
  inquiry json,
  primary key (tenant_id, id),
  foreign key (tenant_id, run_id) references runs on delete cascade
);
create index decisions_by_run on decisions (run_id);
create index decisions_by_session on decisions (session_id);
create index decisions_by_owner on decisions (owner, tenant_id, id);
create index decisions_by_time on decisions (tenant_id, at);
call protect_tenant_table('decisions');
