-- An operator's provider has one lane for all tenants, so these look across them. They return only ids.

create or replace function granted_slots(p_lane text) returns json language plpgsql as $$
begin
  return (
    select coalesce(json_agg(id), '[]') from (
      select id, capacity, row_number() over (order by position) as place from provider_slots where lane = p_lane
    ) queue where place <= capacity
  );
end $$;

-- The lock makes rows commit in the order of their positions, so that no earlier one can appear later.
create or replace function join_lane(p_tenant text, p_id text, p_lane text, p_capacity int) returns json
language plpgsql security definer set search_path from current as $$
begin
  perform pg_advisory_xact_lock(hashtextextended('lane ' || p_lane, 0));
  delete from provider_slots where (tenant_id, id) in (
    select tenant_id, id from provider_slots where lane = p_lane and expires_at < clock_timestamp() for update skip locked
  );
  insert into provider_slots (tenant_id, id, lane, capacity, expires_at) values (p_tenant, p_id, p_lane, p_capacity, hold_end());
  return granted_slots(p_lane);
end $$;

create or replace function leave_lane(p_tenant text, p_id text, p_lane text) returns json
language plpgsql security definer set search_path from current as $$
begin
  perform pg_advisory_xact_lock(hashtextextended('lane ' || p_lane, 0));
  delete from provider_slots where (tenant_id, id) = (p_tenant, p_id);
  return granted_slots(p_lane);
end $$;

-- Keeps a router's own places, drops those of lost routers, and says which of its own remain and which may send.
create or replace function renew_slots(p_slots json) returns json
language plpgsql security definer set search_path from current as $$
declare
  v_kept json;
  v_lanes text[];
begin
  with renewed as (
    update provider_slots s set expires_at = hold_end()
    from json_to_recordset(p_slots) as own (tenant text, id text)
    where (s.tenant_id, s.id) = (own.tenant, own.id)
    returning s.id, s.lane
  )
  select coalesce(json_agg(id), '[]'), array_agg(distinct lane) into v_kept, v_lanes from renewed;

  delete from provider_slots where (tenant_id, id) in (
    select tenant_id, id from provider_slots where expires_at < clock_timestamp() for update skip locked
  );
  return json_build_object('kept', v_kept, 'granted', (
    select coalesce(json_agg(id), '[]') from unnest(v_lanes) lane, json_array_elements_text(granted_slots(lane)) id
  ));
end $$;
