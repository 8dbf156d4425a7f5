-- Renews a gateway's leases, and gives it every channel that has no live holder.
create or replace function hold_channels(p_holder text, p_lease_ms int) returns json
language plpgsql security definer set search_path from current as $$
declare
  v_held json;
begin
  with held as (
    insert into channel_leases as l (tenant_id, channel, holder, expires_at)
      select d.tenant_id, d.name, p_holder, now() + interval '1 ms' * p_lease_ms
      from documents d join tenants t on t.id = d.tenant_id
      where d.kind = 'channels' and d.body ->> 'enabled' = 'true' and t.spec ->> 'status' = 'active'
      -- One order for all, so that two gateways cannot deadlock.
      order by d.tenant_id, d.name
      on conflict (tenant_id, channel) do update
      set holder = p_holder, expires_at = excluded.expires_at, ready = l.ready and l.holder = p_holder
      where l.holder = p_holder or l.expires_at < now()
      returning tenant_id, channel
  )
  select coalesce(json_agg(json_build_object(
    'tenant', h.tenant_id, 'name', h.channel,
    'config_version', (select config_version from tenants where id = h.tenant_id),
    'open_turns', (
      select count(*) from channel_turns where tenant_id = h.tenant_id and channel = h.channel and ended_at is null
    )
  )), '[]') into v_held from held h;
  return json_build_object('held', v_held, 'any', exists (select from documents where kind = 'channels'));
end $$;

create or replace function release_channels(p_holder text) returns void
language plpgsql security definer set search_path from current as $$
begin
  update channel_leases set expires_at = 'epoch' where (tenant_id, channel) in (
    select tenant_id, channel from channel_leases where holder = p_holder order by tenant_id, channel for update
  );
end $$;

create or replace function channel_at_path(p_path text) returns json
language plpgsql stable security definer set search_path from current as $$
begin
  return (
    select json_build_object('tenant', d.tenant_id, 'name', d.name, 'config_version', t.config_version)
    from documents d join tenants t on t.id = d.tenant_id
    where d.kind = 'channels' and d.body ->> 'path' = p_path order by d.updated_at desc limit 1
  );
end $$;

-- Notes that a message is about to be sent, and returns the note of an earlier attempt if there is one.
-- A gateway that was paused past its lease is stopped here.
create or replace function begin_post(p_id text, p_turn text, p_holder text) returns json language plpgsql as $$
begin
  if p_turn is not null and not exists (
    select from channel_turns t join channel_leases l using (tenant_id, channel)
    where t.id = p_turn and l.holder = p_holder and l.expires_at > now()
  ) then
    perform refuse('cancelled', 'This gateway no longer answers that message.');
  end if;
  insert into channel_posts (tenant_id, id, turn_id) values (app_tenant(), p_id, p_turn) on conflict do nothing;
  if found then return null; end if;
  return (select to_json(p) from channel_posts p where id = p_id);
end $$;

create or replace function record_post(p_id text, p_ref text, p_digest text) returns void language plpgsql as $$
begin
  update channel_posts set ref = p_ref, digest = p_digest where id = p_id;
end $$;

create or replace function prune_channels(p_days int) returns void
language plpgsql security definer set search_path from current as $$
begin
  delete from channel_turns where ended_at < now() - interval '1 day' * p_days;
  delete from channel_posts where turn_id is null and created_at < now() - interval '1 day' * p_days;
end $$;

-- A new channel of the same name may be another workspace, so it inherits nothing.
create or replace function forget_channel() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  delete from channel_leases where tenant_id = old.tenant_id and channel = old.name;
  delete from channel_conversations where tenant_id = old.tenant_id and channel = old.name;
  delete from channel_turns where tenant_id = old.tenant_id and channel = old.name;
  -- An issuer's identities begin with a URL, whose scheme a channel could be named after.
  update users set identities = array(
    select i from unnest(identities) i where not starts_with(i, old.name || ':') or starts_with(i, old.name || '://')
  ) where tenant_id = old.tenant_id and exists (select from unnest(identities) i where starts_with(i, old.name || ':'));
  return null;
end $$;

create or replace trigger channel_deleted after delete on documents for each row
  when (old.kind = 'channels') execute function forget_channel();
