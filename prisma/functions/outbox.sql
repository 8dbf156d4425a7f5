-- Ids sort by creation time, so that one serves as a list's cursor.
create or replace function new_delivery_id() returns text language sql
  return 'dlv_' || to_hex((extract(epoch from clock_timestamp()) * 1e6)::bigint) || right(gen_random_uuid()::text, 12);

create or replace function enqueue_delivery(
  p_owner text, p_document text, p_cause text, p_event text, p_body json, p_destination json
) returns void language plpgsql as $$
begin
  insert into deliveries (tenant_id, id, owner, document, cause, event, body, destination)
    values (app_tenant(), new_delivery_id(), p_owner, p_document, p_cause, p_event, p_body, p_destination);
end $$;

-- Appends a delivery for each of the tenant's subscriptions that wants the event. It runs as the definer
-- because the transaction that causes an event may have any owner in its scope, or none.
create or replace function emit_event(
  p_tenant text, p_type text, p_data json, p_owner text default 'tenant', p_cause text default null
) returns void language plpgsql security definer set search_path from current as $$
begin
  if p_tenant <> app_tenant() then raise exception 'an event of another tenant'; end if;
  insert into deliveries (tenant_id, id, owner, document, cause, event, body, destination)
    select p_tenant, new_delivery_id(), p_owner, 'subscriptions/' || name, p_cause, p_type,
      json_build_object(
        'type', p_type, 'timestamp', to_char(now() at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'), 'data', p_data
      ),
      json_build_object('type', 'subscription', 'name', name)
    from documents
    where tenant_id = p_tenant and kind = 'subscriptions' and body ->> 'enabled' = 'true' and exists (
      select from json_array_elements_text(body -> 'events') pattern
      where pattern = p_type or (right(pattern, 1) = '*' and starts_with(p_type, left(pattern, -1)))
    );
end $$;

-- A tenant without subscriptions pays one probe of an index.
create or replace function emit_session_event() returns trigger language plpgsql as $$
begin
  if exists (select from documents where tenant_id = new.tenant_id and kind = 'subscriptions') then
    perform emit_event(new.tenant_id, new.type, (new.data::jsonb || jsonb_build_object(
      'session_id', new.session_id, 'run_id', new.run_id, 'seq', new.seq,
      'user', substring(new.owner from '^user:(.*)'), 'group', substring(new.owner from '^group:(.*)')
    ))::json, new.owner, new.run_id);
  end if;
  return null;
end $$;

-- An event that a fork copies keeps its time, and so is not news.
create or replace trigger emitted after insert on events for each row
  when ((starts_with(new.type, 'run.') or starts_with(new.type, 'approval.')) and new.at = now())
  execute function emit_session_event();

-- Leases due deliveries of some destination types. One whose sender dies falls due again.
create or replace function claim_deliveries(p_types json, p_limit int) returns json language plpgsql as $$
declare
  v_claimed json;
begin
  with due as (
    select id from deliveries
    where tenant_id = app_tenant() and due_at <= now() and p_types::jsonb ? (destination ->> 'type')
    order by due_at limit p_limit for no key update skip locked
  ), claimed as (
    update deliveries set tries = tries + 1,
        due_at = now() + interval '1 ms' * (coalesce((destination ->> 'timeout_ms')::int, 10000) + 5000)
      where id = any (array(select id from due)) returning *
  )
  select coalesce(json_agg(claimed), '[]') into v_claimed from claimed;
  return json_build_object('deliveries', v_claimed, 'config_version', config_version());
end $$;

-- Keeps the last 50 attempts. The outcome of a sender that has lost its lease is only history.
create or replace function record_attempt(p_id text, p_tries int, p_attempt jsonb, p_status text, p_retry_ms float)
returns void language plpgsql as $$
begin
  update deliveries
    set attempts = case when jsonb_array_length(attempts) < 50 then attempts else attempts - 0 end || p_attempt
    where id = p_id;
  update deliveries set status = p_status, due_at = now() + interval '1 ms' * p_retry_ms
    where id = p_id and tries = p_tries;
end $$;
