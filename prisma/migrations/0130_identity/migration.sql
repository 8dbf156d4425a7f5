create index users_by_identity on users using gin (identities);

-- How many runs its user may have running, as of when it was accepted. Null is any number.
alter table runs add user_slots int;

-- A call of a function that has no URL. `result` is what the client posted, or that it posted nothing in time.
create table client_calls (
  tenant_id text not null,
  run_id text not null,
  id text not null,
  owner text not null,
  expires_at timestamptz not null,
  result jsonb,
  primary key (tenant_id, run_id, id),
  foreign key (tenant_id, run_id) references runs on delete cascade
);
create index client_calls_due on client_calls (expires_at) where result is null;
call protect_tenant_table('client_calls');
