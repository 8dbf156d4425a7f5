-- Returns the earlier request that this one repeats, or else stores this one and returns it.
-- Without a key, only a later attempt can be a repeat, so equal requests that are sent side by side stay apart.
create or replace function join_agent_request(p_request json, p_seconds int) returns json language plpgsql as $$
declare
  a agent_requests := json_populate_record(null::agent_requests, p_request);
  earlier agent_requests;
begin
  a.tenant_id := app_tenant();
  a.expires_at := now() + make_interval(secs => p_seconds);
  perform pg_advisory_xact_lock(hashtextextended(a.tenant_id || a.owner || coalesce(a.key, a.fingerprint), 0));
  delete from agent_requests where id in (
    select id from agent_requests where owner = a.owner and expires_at < now() for update skip locked
  );

  select * into earlier from agent_requests
    where owner = a.owner and coalesce(key, fingerprint) = coalesce(a.key, a.fingerprint) and expires_at >= now()
      and (a.key is not null or attempt < a.attempt)
    order by id desc limit 1;
  if not found then
    insert into agent_requests select a.*;
    return to_json(a);
  end if;
  if earlier.fingerprint <> a.fingerprint then
    perform refuse('conflict', 'Idempotency-Key: this key was used with another request.');
  end if;
  update agent_requests set attempt = a.attempt, expires_at = greatest(expires_at, a.expires_at) where id = earlier.id;
  return to_json(earlier);
end $$;
