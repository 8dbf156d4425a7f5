-- Recent requests for an `agent:` model, so that a client's retry finds the run of its first attempt.
-- `id` is the idempotency key of that run. `key` is the client's own Idempotency-Key, if it sent one.
create table agent_requests (
  tenant_id text not null,
  id text not null,
  owner text not null,
  fingerprint text not null,
  key text,
  attempt int not null,
  session_id text not null,
  expires_at timestamptz not null,
  primary key (tenant_id, id),
  foreign key (tenant_id, session_id) references sessions on delete cascade
);
create index agent_requests_by_match on agent_requests (tenant_id, owner, coalesce(key, fingerprint));
create index agent_requests_by_expiry on agent_requests (tenant_id, owner, expires_at);
create index agent_requests_by_session on agent_requests (session_id);
call protect_tenant_table('agent_requests');
