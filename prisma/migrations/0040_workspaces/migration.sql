-- Deleted sessions whose shared workspace may still run their background commands.
create table ended_sessions (
  tenant_id text not null,
  session_id text not null,
  id text not null,
  plane text not null,
  executor text not null,
  primary key (tenant_id, session_id)
);
call protect_tenant_table('ended_sessions');
