-- A tenant's stored setting, for the sweeps and triggers that have no configuration at hand.
create or replace function tenant_setting(p_tenant text, p_path text[]) returns text language plpgsql stable as $$
begin
  return (select body #>> p_path from documents where tenant_id = p_tenant and kind = 'settings' and name = 'tenant');
end $$;

-- Numbers the chunks of some memories under their scopes' locks, and adds them to the text index.
create or replace function index_chunks(p_chunks json, p_ids text[], p_position int default null) returns void
language plpgsql set work_mem = '64MB' as $$
declare
  v_tenant text := app_tenant();
  v_embed_at timestamptz := case when tenant_setting(v_tenant, '{models,embedding}') is not null then now() end;
begin
  with given as (
    select * from rows from (json_to_recordset(p_chunks) as (
      memory_id text, owner text, thread text, part int, length int, content text, terms text, counts text
    )) with ordinality where memory_id = any (p_ids)
  ), scopes as (
    insert into memory_scopes as s (tenant_id, owner, last_chunk, chunks, length, embed_at)
      select v_tenant, owner, count(*), count(*), sum(length), v_embed_at from given group by owner order by owner
      on conflict (tenant_id, owner) do update set last_chunk = s.last_chunk + excluded.chunks,
        chunks = s.chunks + excluded.chunks, length = s.length + excluded.length,
        embed_at = coalesce(s.embed_at, excluded.embed_at)
      returning owner, last_chunk
  ), numbered as (
    select given.*, (last_chunk + 1 - row_number() over (partition by owner order by ordinality desc))::int as number
    from given join scopes using (owner)
  ), chunks as (
    insert into memory_chunks (tenant_id, owner, number, memory_id, thread, position, part, length, content, terms)
      select v_tenant, owner, number, memory_id, thread, coalesce(p_position, number - part), part, length, content, terms
      from numbered order by ordinality
  )
  insert into memory_postings as p (tenant_id, owner, term, block, entries)
    select v_tenant, owner, term, number >> 10, string_agg(int4send(((number & 1023) << 22) | (times << 12) | length), '')
    from numbered, unnest(string_to_array(terms, ' '), string_to_array(counts, ' ')::int[]) as t (term, times)
    group by owner, term, number >> 10
    on conflict (tenant_id, owner, term, block) do update set entries = p.entries || excluded.entries;
end $$;

-- A trigger, so that the index also follows the deletes that cascade from a session.
create or replace function unindex_chunks() returns trigger language plpgsql set enable_seqscan = off as $$
declare
  scope record;
  posting record;
  v_kept bytea;
begin
  for scope in
    select tenant_id, owner, count(*) as chunks, sum(length) as length from deleted group by 1, 2 order by 1, 2
  loop
    update memory_scopes set chunks = chunks - scope.chunks, length = length - scope.length
      where tenant_id = scope.tenant_id and owner = scope.owner;
    -- Erasing an owner drops the whole index before it reaches the chunks.
    continue when not found;

    for posting in
      select term, number >> 10 as block, array_agg(number & 1023) as places
      from deleted, string_to_table(terms, ' ') as term
      where tenant_id = scope.tenant_id and owner = scope.owner group by 1, 2
    loop
      update memory_postings set entries = coalesce((
          select string_agg(substr(entries, i + 1, 4), '') from generate_series(0, length(entries) - 4, 4) as i
          where (get_byte(entries, i) << 2) | (get_byte(entries, i + 1) >> 6) <> all (posting.places)
        ), '')
        where tenant_id = scope.tenant_id and owner = scope.owner and term = posting.term collate "C" and block = posting.block
        returning entries into v_kept;
      continue when v_kept <> '';
      delete from memory_postings
        where tenant_id = scope.tenant_id and owner = scope.owner and term = posting.term collate "C" and block = posting.block;
    end loop;
  end loop;
  return null;
end $$;

create or replace trigger unindexed after delete on memory_chunks referencing old table as deleted
  for each statement execute function unindex_chunks();

-- Skips the ids that exist. Lock order: the sessions (by their foreign key), then the scopes, as when one is deleted.
-- With `p_distil_in`, the graph learns from these once their session has been quiet for that many seconds.
create or replace function add_memories(p_memories json, p_chunks json, p_facts json, p_distil_in int) returns void
language plpgsql as $$
declare
  v_tenant text := app_tenant();
  v_ids text[];
  v_sessions text[];
  v_lasting boolean;
begin
  with added as (
    insert into memories (tenant_id, id, owner, kind, content, characters, at, thread, metadata, author, session_id, run_id)
      select v_tenant, id, owner, kind, content, length(content), at, thread, metadata, author, session_id, run_id
      from json_populate_recordset(null::memories, p_memories)
      on conflict do nothing returning id, owner, kind, session_id
  ), queued as (
    insert into memory_distillations (tenant_id, id, owner, session_id, due_at)
      select v_tenant, id, owner, session_id, now() from added where p_distil_in is not null
  )
  select array_agg(id), array_agg(distinct session_id), bool_or(kind <> 'conversation')
    into v_ids, v_sessions, v_lasting from added;
  if v_ids is null then return; end if;

  insert into memory_facts (tenant_id, id, owner, subject_key, subject, relation, object_key, object, exclusive, at)
    select v_tenant, id, owner, subject_key, subject, relation, object_key, object, exclusive, at
    from json_populate_recordset(null::memory_facts, p_facts) where id = any (v_ids);
  if p_distil_in is not null then
    update memory_distillations set due_at = now() + interval '1 s' * p_distil_in where session_id = any (v_sessions);
  end if;
  -- The tenant's row before the scopes, as when its settings change.
  if v_lasting then
    update tenants set keeps_memories = true, config_version = config_version + 1 where id = v_tenant and not keeps_memories;
  end if;
  perform index_chunks(p_chunks, v_ids);
exception when foreign_key_violation then
  perform refuse('conflict', 'The session or the user that this memory came from has been deleted.');
end $$;

-- The newer fact that replaces this one. Worked out on reading, so deleting that one restores this one.
create or replace function superseded_by(f memory_facts) returns text language plpgsql stable as $$
begin
  return (
    select id from memory_facts
    where subject_key = f.subject_key and owner = f.owner and relation = f.relation
      and (at, id) > (f.at, f.id) and (exclusive or object_key = f.object_key)
    order by at, id limit 1
  );
end $$;

-- Whether a search or a digest may show a memory: it has neither expired nor been superseded.
create or replace function is_current(p_id text, p_kind text, p_at timestamptz, p_expired timestamptz) returns boolean
language plpgsql stable as $$
begin
  if p_kind <> 'fact' then return p_kind <> 'conversation' or p_at > p_expired; end if;
  return (select superseded_by(f) is null from memory_facts f where id = p_id);
end $$;

create or replace function describe_memory(p_id text, p_passage text default null) returns json
language plpgsql stable as $$
declare
  v_tenant text := app_tenant();
begin
  return (
    select to_json(described) from (
      select id, owner, kind, coalesce(p_passage, content) as content, characters, at, thread, metadata, author,
        session_id, run_id, updated_at, case when kind = 'fact' then (
          select json_build_object(
            'subject', subject, 'relation', relation, 'object', object, 'exclusive', exclusive, 'superseded_by', superseded_by(f)
          ) from memory_facts f where f.id = p_id
        ) end as fact
      from memories where tenant_id = v_tenant and id = p_id
    ) described
  );
end $$;

create or replace function list_memories(p_kind text, p_entity text, p_before text, p_limit int) returns json
language plpgsql as $$
begin
  return (
    select coalesce(json_agg(describe_memory(id, left(content, 1500)) order by id desc), '[]') from (
      select listed.* from unnest(app_owners()) as readable, lateral (
        select id, content from memories m
        where owner = readable and id < coalesce(p_before, 'n') and kind = coalesce(p_kind, kind) and (
          p_entity is null or kind = 'fact' and (select p_entity in (subject_key, object_key) from memory_facts where id = m.id)
        )
        order by id desc limit p_limit
      ) listed order by id desc limit p_limit
    ) page
  );
end $$;

-- The chunks get new numbers, so they are embedded again, and keep their place in their thread.
-- `p_read_at` is the `updated_at` of the memory that the edit was made from.
create or replace function rewrite_memory(p_memory json, p_chunks json, p_read_at timestamptz) returns json
language plpgsql as $$
declare
  m memories := json_populate_record(null::memories, p_memory);
  v_position int;
begin
  update memories set kind = m.kind, content = m.content, characters = length(m.content), at = m.at,
      metadata = m.metadata, updated_at = clock_timestamp()
    where id = m.id and updated_at = p_read_at;
  if not found then perform refuse('conflict', 'The memory was changed at the same moment. Try again.'); end if;
  delete from memory_facts where id = m.id and m.kind <> 'fact';
  update memory_facts set at = m.at where id = m.id;
  if p_chunks is not null then
    v_position := (select position from memory_chunks where memory_id = m.id limit 1);
    delete from memory_chunks where memory_id = m.id;
    perform index_chunks(p_chunks, array[m.id], v_position);
  end if;
  return describe_memory(m.id);
end $$;

-- A past turn takes with it the facts that were distilled from it.
create or replace function delete_memory(p_id text) returns void language plpgsql as $$
declare
  m record;
begin
  delete from memories where id = p_id returning kind, session_id, run_id into m;
  if m.kind = 'conversation' then
    delete from memories where session_id = m.session_id and run_id = m.run_id and kind = 'fact';
  end if;
end $$;
