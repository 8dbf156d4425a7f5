-- One row for each request to a provider, priced when it was made.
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
  purpose text,
  outcome text not null,
  input_tokens int not null,
  output_tokens int not null,
  cache_read_tokens int not null,
  cache_write_tokens int not null,
  searches int not null default 0,
  cost_nanos bigint not null,
  estimated boolean not null default false,
  unpriced boolean not null default false,
  primary key (tenant_id, id)
);
create index usage_by_time on usage_records (tenant_id, at);
create index usage_by_user on usage_records (tenant_id, user_id, at) where user_id is not null;
call protect_tenant_table('usage_records');

-- The most that a request under way can cost. `record` is what it is charged if its router is lost.
create table budget_holds (
  tenant_id text not null,
  id text not null,
  user_id text,
  key_id text,
  nanos bigint not null,
  record json not null,
  expires_at timestamptz not null,
  primary key (tenant_id, id)
);
call protect_tenant_table('budget_holds');

-- The sum of the usage records of one budget's present period. Only a subject with a budget has a row.
create table budget_spending (
  tenant_id text not null,
  subject text not null,
  period text not null,
  starts_at timestamptz not null,
  spent_nanos bigint not null,
  -- The limit of which 80% has been announced.
  warned_of bigint,
  primary key (tenant_id, subject, period)
) with (fillfactor = 20);
call protect_tenant_table('budget_spending');

-- The queue of each provider that has a concurrency limit. The first `capacity` rows of a lane may send.
create table provider_slots (
  tenant_id text not null,
  id text not null,
  lane text not null,
  position bigint generated always as identity,
  capacity int not null,
  expires_at timestamptz not null,
  primary key (tenant_id, id)
);
create index slots_in_order on provider_slots (lane, position);
call protect_tenant_table('provider_slots');

-- The operator's providers. A tenant's scope can read those that are offered to it, and change none.
create table provider_offers (
  name text primary key,
  revision int not null,
  to_all boolean not null,
  tenant_ids text[] not null,
  data_key bytea not null,
  sealed bytea not null,
  updated_at timestamptz not null default now()
);
alter table provider_offers enable row level security, force row level security;
create policy in_scope on provider_offers using ((select current_setting('app.platform', true) = 'on'));
create policy offered on provider_offers for select
  using ((select app_tenant()) is not null and (to_all or (select app_tenant()) = any (tenant_ids)));
create policy migrator on provider_offers to current_user using (true);
