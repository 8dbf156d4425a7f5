-- A client's own name for a conversation with an agent. Each owner has names of its own, so none reveals another's.
create table threads (
  tenant_id text not null,
  owner text not null,
  agent text not null,
  name text not null,
  session_id text not null,
  primary key (tenant_id, owner, agent, name),
  foreign key (tenant_id, session_id) references sessions on delete cascade
);
create index threads_by_session on threads (tenant_id, session_id);
call protect_tenant_table('threads');
