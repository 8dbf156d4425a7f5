alter table users add limits jsonb not null default '{}';
alter table keys add limits jsonb not null default '{}';
create index budgeted_users on users (tenant_id) where limits ? 'budget';
create index budgeted_keys on keys (tenant_id) where limits ? 'budget';
