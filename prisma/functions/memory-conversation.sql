-- The session service's side: a queue of ended runs, which costs a turn one narrow insert.
create or replace function queue_ended_run() returns trigger language plpgsql as $$
begin
  insert into unindexed_runs (tenant_id, run_id, owner) values (new.tenant_id, new.id, new.owner) on conflict do nothing;
  return null;
end $$;

create or replace trigger queued_for_memory after update of ended_at on runs for each row
  when (new.kind = 'agent' and new.started_at is not null and new.options -> 'parent' is null)
  execute function queue_ended_run();

create or replace function tenants_with_unindexed_runs() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(distinct tenant_id), '[]') from unindexed_runs where due_at <= now()
$$;

-- Leases ended runs, with what was said in each. If the indexer dies, they fall due again.
create or replace function claim_unindexed_runs(p_limit int, p_characters int) returns json language plpgsql as $$
declare
  v_ids text[];
begin
  v_ids := array(select run_id from unindexed_runs where due_at <= now() order by run_id limit p_limit for update skip locked);
  update unindexed_runs set due_at = now() + interval '10 seconds' where run_id = any (v_ids);
  return json_build_object('ids', v_ids, 'config_version', config_version(), 'runs', (
    select coalesce(json_agg(ended order by at), '[]') from unnest(v_ids) as claimed, lateral (
      select id as run_id, session_id, owner, ended_at as at, (select agent from sessions where id = r.session_id), (
        select left(string_agg(speaker || left(said, p_characters / 2), e'\n' order by seq), p_characters) from (
          select seq, case type when 'message.user' then 'User: ' else 'Assistant: ' end as speaker, data ->> 'text' as said
          from events
          where session_id = r.session_id and seq > r.after_seq and run_id = r.id and type in ('message.user', 'message.assistant')
        ) messages where said <> ''
      ) as content
      from runs r where id = claimed limit 1
    ) ended
  ));
end $$;

create or replace function mark_runs_indexed(p_ids json) returns void language plpgsql as $$
begin
  delete from unindexed_runs where run_id = any (array(select json_array_elements_text(p_ids)));
end $$;

-- The memory service's side.
create or replace function tenants_with_expired_turns(p_default_days float) returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(id), '[]') from tenants t
  where (select min(at) from memories where tenant_id = t.id and kind = 'conversation') <= now() - interval '24 hours'
    * coalesce(tenant_setting(t.id, '{memory,conversation,ttl_days}')::float, p_default_days)
$$;

create or replace function expire_turns(p_expired timestamptz, p_limit int) returns int language plpgsql as $$
declare
  v_ids text[] := array(
    select id from memories where kind = 'conversation' and at <= p_expired order by at limit p_limit for update skip locked
  );
begin
  delete from memories where id = any (v_ids);
  return cardinality(v_ids);
end $$;

-- The latest of today and yesterday in each scope, with the team's last.
create or replace function recent_memories(p_timezone text, p_conversation boolean, p_expired timestamptz) returns json
language plpgsql as $$
declare
  v_tenant text := app_tenant();
  v_today timestamptz := date_trunc('day', now(), p_timezone);
  v_from timestamptz := date_trunc('day', v_today - interval '12 hours', p_timezone);
  v_to timestamptz := date_trunc('day', v_today + interval '36 hours', p_timezone);
begin
  return (
    select coalesce(json_agg(json_build_object(
      'owner', readable, 'today', at >= v_today, 'content', left(content, 601)
    ) order by readable = 'team', kind = 'conversation', at desc, id desc), '[]')
    from unnest(app_owners()) as readable, lateral (
      (
        select id, kind, at, content from memories
        where tenant_id = v_tenant and owner = readable and kind <> 'conversation' and at >= v_from and at < v_to
        order by at desc limit 100
      ) union all select * from (
        select id, kind, at, content from memories
        where p_conversation and tenant_id = v_tenant and owner = readable order by id desc limit 50
      ) latest where kind = 'conversation'
    ) recent
    where at >= v_from and at < v_to and kind <> 'document' and is_current(id, kind, at, p_expired)
  );
end $$;

-- Sessions that have turns between two times and no summary of them yet.
create or replace function sessions_to_archive(p_from timestamptz, p_to timestamptz) returns json language plpgsql as $$
begin
  return (
    select coalesce(json_agg(active), '[]') from (
      select session_id, owner, max(at) as at from memories
      where kind = 'conversation' and at >= p_from and at < p_to group by 1, 2
    ) active where (
      select 1 from memories where session_id = active.session_id and kind = 'summary' and at = active.at limit 1
    ) is null
  );
end $$;

create or replace function read_turns(p_session text, p_from timestamptz, p_to timestamptz) returns json
language plpgsql as $$
begin
  return (
    select coalesce(json_agg(left(content, 4000) order by at), '[]') from memories
    where session_id = p_session and kind = 'conversation' and at >= p_from and at < p_to
  );
end $$;
