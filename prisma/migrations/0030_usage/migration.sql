-- One row for each request sent to a provider, priced when it was made.
create table usage_records (
  tenant_id text not null,
  id text not null,
  at timestamptz not null default now(),
  provider text not null,
  model text not null,
  user_id text,
  key_id text,
  agent text,
  session_id text,
  run_id text,
  outcome text not null,
  input_tokens int not null,
  output_tokens int not null,
  cache_read_tokens int not null,
  cache_write_tokens int not null,
  cost_nanos bigint not null,
  primary key (tenant_id, id)
);
call protect_tenant_table('usage_records');
