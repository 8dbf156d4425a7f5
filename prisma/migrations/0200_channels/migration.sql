create index documents_of_channels on documents ((body ->> 'path')) where kind = 'channels';

-- The gateway that holds a channel keeps its connection and answers its messages.
create table channel_leases (
  tenant_id text not null,
  channel text not null,
  holder text not null,
  expires_at timestamptz not null,
  ready boolean not null default false,
  error text,
  error_at timestamptz,
  primary key (tenant_id, channel)
);
call protect_tenant_table('channel_leases');
comment on column channel_leases.tenant_id is 'transient';

-- `id` is the conversation's target. A direct chat gets a new row when its sender becomes another user.
create table channel_conversations (
  tenant_id text not null,
  id text not null,
  owner text not null,
  channel text not null,
  address jsonb not null,
  session_id text,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, id, owner)
);
create index channel_conversations_by_owner on channel_conversations (tenant_id, owner);
call protect_tenant_table('channel_conversations');

-- What a platform has sent, stored before it is acknowledged. Once answered, only its id is of use, to tell a repeat.
create table channel_turns (
  tenant_id text not null,
  id text not null,
  owner text not null,
  channel text not null,
  event json not null,
  progress json not null default '{}',
  created_at timestamptz not null default clock_timestamp(),
  ended_at timestamptz,
  primary key (tenant_id, id)
);
create index channel_turns_open on channel_turns (tenant_id, channel) where ended_at is null;
create index channel_turns_by_age on channel_turns (ended_at);
call protect_tenant_table('channel_turns');

-- Written before each message is sent. Without a `ref`, nobody knows whether the platform got it.
create table channel_posts (
  tenant_id text not null,
  id text not null,
  turn_id text,
  ref text,
  digest text,
  created_at timestamptz not null default now(),
  primary key (tenant_id, id),
  foreign key (tenant_id, turn_id) references channel_turns on delete cascade
);
create index channel_posts_by_turn on channel_posts (tenant_id, turn_id);
create index channel_posts_by_age on channel_posts (created_at) where turn_id is null;
call protect_tenant_table('channel_posts');
