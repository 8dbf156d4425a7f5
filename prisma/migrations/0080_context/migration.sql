-- A claim walks these few events to learn how much of the history it needs.
create index events_marks on events (tenant_id, session_id, seq)
  where type in ('context.compacted', 'session.rewound');

-- Counts changes to a tenant's skills and prompt files. While it is 0, a run does not ask for them.
alter table tenants add column guidance_version int not null default 0;

create table prompt_files (
  tenant_id text not null references tenants on delete cascade,
  owner text not null,
  name text not null,
  revision int not null,
  content text not null,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, owner, name)
);
call protect_tenant_table('prompt_files');

-- `content` is SKILL.md, `files` lists what is bundled, and `digest` covers both.
create table skills (
  tenant_id text not null references tenants on delete cascade,
  owner text not null,
  name text not null,
  revision int not null,
  description text not null,
  front_matter json not null,
  content text not null,
  files json not null,
  digest text not null,
  warnings text[] not null,
  source text,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, owner, name)
);
call protect_tenant_table('skills');

create table skill_files (
  tenant_id text not null,
  owner text not null,
  skill text not null,
  path text not null,
  content bytea not null,
  primary key (tenant_id, owner, skill, path),
  foreign key (tenant_id, owner, skill) references skills on delete cascade
);
call protect_tenant_table('skill_files');
