alter table sessions add column parent_id text;

-- One row for each task of a call of `delegate` that has started. It outlives a child that is deleted.
create table child_runs (
  tenant_id text not null,
  parent_run_id text not null,
  call_id text not null,
  position int not null,
  owner text not null,
  run_id text not null,
  session_id text not null,
  agent text not null,
  model text,
  patch bytea,
  primary key (tenant_id, parent_run_id, call_id, position),
  foreign key (tenant_id, parent_run_id) references runs on delete cascade
);
create index child_runs_by_run on child_runs (run_id);
call protect_tenant_table('child_runs');
