-- While it is false, no turn asks for lessons.
alter table tenants add column keeps_lessons boolean not null default false;

-- Like a memory, a lesson goes with the session that it came from. One that a person has edited is theirs, and stays.
create table lessons (
  tenant_id text not null references tenants on delete cascade,
  id text not null,
  owner text not null,
  text text not null,
  source text not null,
  status text not null default 'active',
  confirmed int not null default 0,
  recalled int not null default 0,
  followed int not null default 0,
  ignored int not null default 0,
  checked_in text,
  session_id text,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, id),
  foreign key (tenant_id, session_id) references sessions on delete cascade
);
create index lessons_by_owner on lessons (owner, tenant_id, id);
create index lessons_by_session on lessons (session_id) where session_id is not null;
call protect_tenant_table('lessons');
