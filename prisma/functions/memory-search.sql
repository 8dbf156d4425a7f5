-- For each scope: its size, and each term's postings as blocks of (number, byte length, entries). `p_known` says which blocks
-- the caller has. They hold while `basis` does: until a chunk is deleted, or the scope is made anew.
create or replace function read_postings(p_terms json, p_known json) returns json language plpgsql as $$
declare
  v_tenant text := app_tenant();
  v_owners text[] := app_owners();
begin
  return (
    select coalesce(json_agg(json_build_object(
      'owner', s.owner, 'last_chunk', last_chunk, 'chunks', chunks, 'length', length, 'basis', v.basis,
      'postings', (
        select json_object_agg(wanted, (
          select encode(string_agg(int4send(block) || int4send(length(entries)) || entries, '' order by block), 'base64')
          from memory_postings where tenant_id = v_tenant and owner = s.owner and term = wanted collate "C" and block >= coalesce((
            select next_block from json_to_recordset(p_known) as k (owner text, term text, basis text, next_block int)
            where (k.owner, k.term, k.basis) = (s.owner, wanted, v.basis)
          ), 0)
        )) from json_array_elements_text(p_terms) as wanted
      )
    )), '[]') from memory_scopes s, lateral (select embedding_round || ' ' || (last_chunk - chunks) as basis) v
    where tenant_id = v_tenant and owner = any (v_owners) and chunks > 0
  );
end $$;

-- The thread of each chunk that has one, and the chunks around it, nearest first.
create or replace function read_neighbours(p_chunks json, p_reach int) returns json language plpgsql as $$
declare
  v_tenant text := app_tenant();
begin
  return (
    select coalesce(json_agg(json_build_object(
      'owner', c.owner, 'number', c.number, 'thread', c.thread,
      'before', array(
        select number from memory_chunks
        where tenant_id = v_tenant and owner = c.owner and thread = c.thread and (position, part) < (c.position, c.part)
        order by position desc, part desc limit p_reach
      ),
      'after', array(
        select number from memory_chunks
        where tenant_id = v_tenant and owner = c.owner and thread = c.thread and (position, part) > (c.position, c.part)
        order by position, part limit p_reach
      )
    )), '[]')
    from json_to_recordset(p_chunks) as wanted (owner text, number int), lateral (
      select * from memory_chunks where tenant_id = v_tenant and owner = wanted.owner and number = wanted.number limit 1
    ) c where c.thread is not null
  );
end $$;

-- The memories of ranked chunks, in order, with at most `p_passages` chunks of each.
create or replace function read_ranked(p_chunks json, p_passages int, p_limit int, p_expired timestamptz) returns json
language plpgsql as $$
declare
  v_tenant text := app_tenant();
  v_taken text[] := '{}';
  v_found json[] := '{}';
  ranked record;
  c record;
begin
  for ranked in select * from json_to_recordset(p_chunks) as r (owner text, number int, score float) loop
    select memory_id, content into c from memory_chunks
      where tenant_id = v_tenant and owner = ranked.owner and number = ranked.number;
    continue when not found or cardinality(array_positions(v_taken, c.memory_id)) >= p_passages;
    continue when (
      select is_current(id, kind, at, p_expired) from memories where tenant_id = v_tenant and id = c.memory_id
    ) is not true;
    v_taken := v_taken || c.memory_id;
    v_found := v_found || json_build_object('memory', describe_memory(c.memory_id, c.content), 'score', ranked.score);
    exit when cardinality(v_taken) = p_limit;
  end loop;
  return to_json(v_found);
end $$;

-- Whole memories are scanned, not chunks, so that a match may span two of those.
create or replace function find_literal(p_text text, p_limit int, p_expired timestamptz) returns json
language plpgsql as $$
declare
  v_tenant text := app_tenant();
  v_text text := lower(p_text collate pg_c_utf8);
begin
  return (
    select coalesce(json_agg(json_build_object('score', 1, 'memory', describe_memory(id, case when characters > 1500
      then substr(content, greatest(strpos(lower(content collate pg_c_utf8), v_text) - 500, 1), length(v_text) + 1000)
    end)) order by id desc), '[]') from (
      select m.* from unnest(app_owners()) as readable, lateral (
        select id, content, characters from memories
        where tenant_id = v_tenant and owner = readable and strpos(lower(content collate pg_c_utf8), v_text) > 0
          and is_current(id, kind, at, p_expired)
        order by id desc limit p_limit
      ) m order by id desc limit p_limit
    ) matches
  );
end $$;

-- A page of a scope's sketches, each after its chunk's number. Null after the last.
create or replace function read_sketches(p_owner text, p_model text, p_after int, p_through int) returns json
language plpgsql as $$
declare
  v_tenant text := app_tenant();
begin
  return (
    select to_json(encode(string_agg(int4send(number) || sketch, ''), 'base64')) from (
      select number, sketch from memory_vectors
      where tenant_id = v_tenant and owner = p_owner and number > p_after and number <= p_through and model = p_model
      order by number limit 4000
    ) page
  );
end $$;

-- `p_chunks` has chunk numbers by owner. Vectors have unit length, so their inner product is their cosine.
create or replace function compare_vectors(p_chunks json, p_model text, p_embedding vector, p_limit int) returns json
language plpgsql as $$
declare
  v_tenant text := app_tenant();
begin
  return (
    select coalesce(json_agg(best), '[]') from (
      select compared.* from json_each(p_chunks) as wanted, lateral (
        select owner, number, -(embedding <#> p_embedding) as score from memory_vectors
        where tenant_id = v_tenant and owner = wanted.key and model = p_model
          and number = any (array(select json_array_elements_text(wanted.value)::int))
        offset 0
      ) compared order by score desc, number desc limit p_limit
    ) best
  );
end $$;

create or replace function scope_states() returns json language plpgsql as $$
declare
  v_owners text[] := app_owners();
begin
  return (
    select coalesce(json_agg(state order by owner), '[]') from (
      select owner, chunks, embedding_model, embedding_round, embedded_through, embedding_error,
        embed_at is not null and embedded_through < last_chunk as behind
      from memory_scopes where owner = any (v_owners)
    ) state
  );
end $$;

-- One hop: for each entity of these facts, the newest others of the same scope that still hold.
create or replace function follow_facts(p_ids json, p_each int) returns json language plpgsql as $$
begin
  return (
    select coalesce(json_agg(json_build_object('via', f.id, 'memory', describe_memory(next.id))), '[]')
    from json_array_elements_text(p_ids) as wanted, lateral (select * from memory_facts where id = wanted limit 1) f,
      unnest(array[f.object_key, f.subject_key]) as entity, lateral (
        select id from (
          select n from memory_facts n where subject_key = entity and owner = f.owner
          union all select n from memory_facts n where object_key = entity and owner = f.owner
        ) linked, lateral (select (n).id, (n).at) fields
        where id <> f.id and superseded_by(n) is null order by at desc limit p_each
      ) next
  );
end $$;
