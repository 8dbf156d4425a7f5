create or replace function sessions_to_distil() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(due), '[]') from (
    select tenant_id as tenant, owner, session_id as session from memory_distillations
    where due_at <= now() group by 1, 2, 3 order by min(due_at) limit 500
  ) due
$$;

-- A session's oldest turns that are due, and the scope's newest facts, whose names the model should reuse.
create or replace function next_to_distil(p_owner text, p_session text) returns json language plpgsql as $$
begin
  return json_build_object(
    'turns', (
      select coalesce(json_agg(describe_memory(id) order by id), '[]') from (
        select id from memory_distillations where session_id = p_session and due_at <= now() order by id limit 20
      ) due
    ),
    'known', (
      select coalesce(json_agg(json_build_array(subject ->> 'name', relation, object ->> 'name')), '[]') from (
        select f.* from (
          select id from memories where owner = p_owner and kind = 'fact' order by at desc limit 40
        ) newest join memory_facts f using (id) where superseded_by(f) is null
      ) known
    )
  );
end $$;

-- The facts of a turn that was deleted or distilled meanwhile would be stale or doubled, so then none are stored.
create or replace function store_distilled(p_turns json, p_memories json, p_chunks json, p_facts json) returns void
language plpgsql as $$
declare
  v_turns text[] := array(select json_array_elements_text(p_turns));
begin
  if cardinality(array(select id from memory_distillations where id = any (v_turns) for update)) < cardinality(v_turns) then
    return;
  end if;
  delete from memory_distillations where id = any (v_turns);
  perform add_memories(p_memories, p_chunks, p_facts, null);
end $$;

-- Gives up after ten failures, which span about six hours: each try is paid for. A refusal
-- before any call is free, and does not count.
create or replace function postpone_distillation(p_session text, p_free boolean) returns void language plpgsql as $$
begin
  if p_free then
    update memory_distillations set due_at = now() + interval '10 minutes' where session_id = p_session;
    return;
  end if;
  delete from memory_distillations where session_id = p_session and failures >= 9;
  update memory_distillations set failures = failures + 1, due_at = now() + interval '2 s' * 3 ^ failures
    where session_id = p_session;
end $$;
