-- The budgets that bind a user with a key, the narrowest first. A subject is `tenant`, `user:ID` or `key:ID`.
create or replace function budgets_of(p_user text, p_key text)
returns table (subject text, period text, limit_nanos bigint, allow_unpriced boolean) language sql stable as $$
  select subject, budget ->> 'period', ((budget ->> 'usd')::numeric * 1e9)::bigint,
    coalesce((budget ->> 'allow_unpriced')::boolean, false)
  from (
    select 'key:' || id, limits -> 'budget' from keys where id = p_key
    union all
    select 'user:' || p_user, coalesce(
      (select limits -> 'budget' from users where id = p_user),
      (select (body #> '{user_limits,budget}')::jsonb from documents where kind = 'settings' and name = 'tenant')
    ) where p_user is not null
    union all
    select 'tenant', spec #> '{limits,budget}' from tenants where id = app_tenant()
  ) found (subject, budget)
  where budget is not null
$$;

-- Routers remember this for a version of the configuration, so a new budget makes a new version.
create or replace function has_member_budgets() returns json language sql stable as $$
  select to_json(exists (select from users where limits ? 'budget') or exists (select from keys where limits ? 'budget'))
$$;

create or replace trigger budget_set after insert or update of limits on users
  for each row when (new.limits ? 'budget') execute function count_config_change();
create or replace trigger budget_set after insert or update of limits on keys
  for each row when (new.limits ? 'budget') execute function count_config_change();

create or replace function spent_since(p_subject text, p_since timestamptz) returns bigint language plpgsql stable as $$
begin
  if p_subject like 'user:%' then
    return (select coalesce(sum(cost_nanos), 0) from usage_records where user_id = substr(p_subject, 6) and at >= p_since);
  end if;
  return (select coalesce(sum(cost_nanos), 0) from usage_records where at >= p_since and p_subject in ('tenant', 'key:' || key_id));
end $$;

create or replace function held_by(p_subject text) returns bigint language plpgsql stable as $$
begin
  return (select coalesce(sum(nanos), 0) from budget_holds where p_subject in ('tenant', 'user:' || user_id, 'key:' || key_id));
end $$;

-- A budget as the API, a refusal and the warning all show it.
create or replace function budget_state(p_subject text, p_period text, p_limit bigint, p_spent bigint, p_held bigint)
returns json language sql stable as $$
  select json_build_object(
    'of', split_part(p_subject, ':', 1),
    'id', substring(p_subject from ':(.*)'),
    'period', p_period,
    'limit_usd', trim_scale(p_limit * 1e-9),
    'spent_usd', trim_scale(p_spent * 1e-9),
    'held_usd', trim_scale(p_held * 1e-9),
    'resets_at', to_char(date_trunc(p_period, now() at time zone 'UTC') + ('1 ' || p_period)::interval, 'YYYY-MM-DD"T00:00:00Z"')
  )
$$;

create or replace function list_budgets(p_user text, p_key text) returns json language sql stable as $$
  select coalesce(json_agg(
    budget_state(subject, period, limit_nanos, spent_since(subject, date_trunc(period, now(), 'UTC')), held_by(subject))
  ), '[]')
  from budgets_of(p_user, p_key)
$$;

-- Every change to a tenant's holds, records and spending is made under this lock.
create or replace function lock_ledger() returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock(hashtextextended('ledger ' || app_tenant(), 0));
end $$;

-- Starts a period from the records, so that a budget that is set today counts what the month has already cost.
create or replace function open_period(p_subject text, p_period text) returns void language plpgsql as $$
declare
  v_start timestamptz := date_trunc(p_period, clock_timestamp(), 'UTC');
begin
  insert into budget_spending values (app_tenant(), p_subject, p_period, v_start, spent_since(p_subject, v_start))
    on conflict (tenant_id, subject, period)
    do update set starts_at = excluded.starts_at, spent_nanos = excluded.spent_nanos, warned_of = null;
end $$;

create or replace function hold_end() returns timestamptz language sql
  return clock_timestamp() + interval '10 seconds';

-- Holds `p_nanos` against every budget of a request, or says why not. With `p_version`, it first checks
-- that the request was built from the latest configuration.
create or replace function reserve_budget(p_record json, p_nanos bigint, p_version int) returns json language plpgsql as $$
declare
  u usage_records := json_populate_record(null::usage_records, p_record);
  b record;
  v_bound boolean := false;
  v_spent bigint;
  v_held bigint;
begin
  if p_version < config_version() then return '{"outcome": "stale"}'; end if;

  for b in select * from budgets_of(u.user_id, u.key_id) loop
    v_bound := true;
    loop
      select spent_nanos, held_by(b.subject) into v_spent, v_held from budget_spending
        where subject = b.subject and period = b.period and starts_at >= date_trunc(b.period, now(), 'UTC');
      exit when found;
      perform open_period(b.subject, b.period);
    end loop;

    if (u.unpriced and not b.allow_unpriced) or v_spent + v_held + p_nanos > b.limit_nanos then
      return json_build_object(
        'outcome', case when u.unpriced and not b.allow_unpriced then 'unpriced' else 'exceeded' end,
        'budget', budget_state(b.subject, b.period, b.limit_nanos, v_spent, v_held)
      );
    end if;
  end loop;

  if not v_bound then return '{"outcome": "unbound"}'; end if;
  insert into budget_holds values (app_tenant(), u.id, u.user_id, u.key_id, p_nanos, p_record, hold_end());
  return '{"outcome": "held"}';
end $$;

-- Announces, once for each period and limit, the budgets that are 80% spent. `p_entry` is a fresh audit id.
create or replace function warn_of_budgets(p_user text, p_key text, p_entry text) returns void language plpgsql as $$
declare
  w record;
  v_state json;
begin
  for w in
    update budget_spending s set warned_of = b.limit_nanos from budgets_of(p_user, p_key) b
    where (s.subject, s.period) = (b.subject, b.period) and s.starts_at = date_trunc(b.period, now(), 'UTC')
      and s.spent_nanos >= b.limit_nanos * 0.8 and s.warned_of is distinct from b.limit_nanos
    returning s.subject, s.period, s.spent_nanos, b.limit_nanos
  loop
    v_state := budget_state(w.subject, w.period, w.limit_nanos, w.spent_nanos, held_by(w.subject));
    insert into audit_entries (tenant_id, id, actor, action, target, details) values (
      app_tenant(), p_entry || left(w.subject, 1), '{"role": "platform", "user": null, "key": null}',
      'budget.threshold', w.subject, v_state::jsonb
    );
    perform emit_event(app_tenant(), 'budget.threshold', v_state, case when w.subject like 'user:%' then w.subject else 'tenant' end);
  end loop;
end $$;

-- Records what a request cost and frees its hold. Repeating it changes nothing.
create or replace function settle_usage(p_record json, p_held boolean, p_entry text) returns void language plpgsql as $$
declare
  u usage_records := json_populate_record(null::usage_records, p_record);
  v_lost usage_records;
begin
  if p_held then
    delete from budget_holds where id = u.id;
    if not found then
      -- The router was only slow. What it knows replaces the estimate that the sweep charged. What it guesses
      -- of an unfinished answer does not: it has not read what the provider went on to send.
      delete from usage_records where id = u.id and outcome = 'lost' and (u.outcome = 'completed' or not u.estimated)
        returning * into v_lost;
    end if;
  end if;

  u.tenant_id := app_tenant();
  u.at := coalesce(v_lost.at, clock_timestamp());
  insert into usage_records select u.* on conflict do nothing;
  if found then
    update budget_spending set spent_nanos = spent_nanos + u.cost_nanos - coalesce(v_lost.cost_nanos, 0)
      where subject = any (array['tenant', 'user:' || u.user_id, 'key:' || u.key_id]) and starts_at = date_trunc(period, u.at, 'UTC');
    if found then perform warn_of_budgets(u.user_id, u.key_id, p_entry); end if;
  end if;
end $$;

-- All that a router has for one tenant, in one commit. Settlements go first, since they free room. From the
-- version, the router learns of a change to the configuration in the middle of a run.
create or replace function post_to_ledger(p_settlements json, p_reservations json) returns json language plpgsql as $$
declare
  e record;
  v_answers json[] := '{}';
begin
  perform lock_ledger();
  for e in select * from json_to_recordset(p_settlements) as s (record json, held boolean, entry text) loop
    perform settle_usage(e.record, e.held, e.entry);
  end loop;
  for e in select * from json_to_recordset(p_reservations) as r (record json, nanos bigint, version int) loop
    v_answers := v_answers || reserve_budget(e.record, e.nanos, e.version);
  end loop;
  return json_build_object('version', config_version(), 'reservations', v_answers);
end $$;

create or replace function settle_lost(p_id text, p_entry text) returns void language plpgsql as $$
declare
  v_record json;
begin
  perform lock_ledger();
  delete from budget_holds where id = p_id and expires_at < clock_timestamp() returning record into v_record;
  if found then perform settle_usage(v_record, false, p_entry); end if;
end $$;

-- Keeps a router's own holds alive, and returns the ids of those that nobody has kept alive. One that comes
-- with a record is new, and holds nothing: it is only there to be charged should its router be lost.
create or replace function renew_holds(p_holds json) returns json
language plpgsql security definer set search_path from current as $$
begin
  insert into budget_holds (tenant_id, id, nanos, record, expires_at)
    select tenant_id, id, 0, record, hold_end()
    from json_to_recordset(p_holds) as own (tenant_id text, id text, record json) where record is not null;
  -- One that is locked is being settled.
  update budget_holds set expires_at = hold_end() where (tenant_id, id) in (
    select tenant_id, id from budget_holds
    where (tenant_id, id) in (select * from json_to_recordset(p_holds) as own (tenant_id text, id text))
    for update skip locked
  );
  return (
    select coalesce(json_agg(lost), '[]')
    from (select tenant_id, id from budget_holds where expires_at < clock_timestamp() limit 500) lost
  );
end $$;

-- Those of the given tenants that are suspended or gone.
create or replace function stopped_tenants(p_ids json) returns json
language sql stable security definer set search_path from current as $$
  select coalesce(json_agg(asked), '[]') from json_array_elements_text(p_ids) asked
  where not exists (select from tenants where id = asked and spec ->> 'status' = 'active')
$$;
