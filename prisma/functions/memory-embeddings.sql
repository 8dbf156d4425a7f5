create or replace function scopes_to_embed() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(due), '[]') from (
    select tenant_id as tenant, owner from memory_scopes where embed_at <= now() order by embed_at limit 500
  ) due
$$;

-- Another model's vectors cannot be compared with this one's, even at the same width, so every scope starts over.
create or replace function follow_embedding_setting() returns trigger
language plpgsql security definer set search_path from current as $$
declare
  v_model text := new.body #>> '{models,embedding}';
begin
  if v_model is distinct from old.body #>> '{models,embedding}' then
    update memory_scopes set embedding_model = null, embedded_through = 0, embedding_round = gen_random_uuid(),
        embed_failures = 0, embedding_error = null, embed_at = case when v_model is not null then now() end
      where tenant_id = new.tenant_id;
  end if;
  return null;
end $$;

create or replace trigger embedding_changed after insert or update on documents
  for each row when (new.kind = 'settings') execute function follow_embedding_setting();

-- For a provider that now answers the same name with another model or width.
create or replace function restart_embedding(p_model text) returns void language plpgsql as $$
begin
  update memory_scopes set embedding_model = p_model, embedded_through = 0, embedding_round = gen_random_uuid(), embed_at = now()
    where embedding_model <> p_model;
end $$;

-- The chunks after the cursor. One whose text already has a vector in this scope comes without its text.
-- Null if there is nothing to do now.
create or replace function next_to_embed(p_owner text, p_limit int) returns json language plpgsql as $$
declare
  v_tenant text := app_tenant();
  s memory_scopes;
  v_chunks json;
begin
  select * into s from memory_scopes where owner = p_owner and embed_at <= now() for no key update;
  if not found then return null; end if;
  select json_agg(json_build_object('number', number, 'digest', encode(text_digest, 'hex'), 'content', case when (
      select 1 from memory_vectors
      where digest = text_digest and tenant_id = v_tenant and owner = p_owner and model = s.embedding_model limit 1
    ) is null then content end) order by number) into v_chunks
    from (
      select number, content, sha256(convert_to(content, 'utf8')) as text_digest from memory_chunks
      where tenant_id = v_tenant and owner = p_owner and number > s.embedded_through order by number limit p_limit
    ) next;
  if v_chunks is null then
    update memory_scopes set embed_at = null, embedded_through = last_chunk, embed_failures = 0, embedding_error = null
      where owner = p_owner;
    return null;
  end if;
  return json_build_object('after', s.embedded_through, 'model', s.embedding_model, 'chunks', v_chunks, 'config_version', config_version());
end $$;

-- Stores a batch and moves the cursor, unless the cursor or the tenant's model has changed since the batch was read.
-- A chunk that comes without a vector takes that of the same text.
create or replace function store_vectors(p_owner text, p_setting text, p_model text, p_after int, p_through int, p_vectors json)
returns void language plpgsql as $$
declare
  v_tenant text := app_tenant();
  s memory_scopes;
  v record;
begin
  -- Chunks before their scope, as when they are deleted.
  perform from memory_chunks
    where tenant_id = v_tenant and owner = p_owner and number > p_after and number <= p_through
    for key share;
  select * into s from memory_scopes where owner = p_owner and embedded_through = p_after for no key update;
  if not found or p_setting is distinct from tenant_setting(v_tenant, '{models,embedding}') then return; end if;
  if s.embedding_model <> p_model then
    perform restart_embedding(p_model);
    return;
  end if;

  for v in
    select * from json_to_recordset(p_vectors) as (number int, digest text, sketch bytea, embedding vector, cached boolean)
  loop
    if v.cached then
      select sketch, embedding into v.sketch, v.embedding from memory_vectors
        where digest = decode(v.digest, 'hex') and tenant_id = v_tenant and owner = p_owner and model = p_model limit 1;
      -- Its twin was deleted meanwhile. The cursor stops here, and the next batch has its text.
      exit when not found;
    end if;
    s.embedded_through := v.number;
    insert into memory_vectors (tenant_id, owner, number, model, digest, sketch, embedding)
      select v_tenant, p_owner, number, p_model, decode(v.digest, 'hex'), v.sketch, v.embedding from memory_chunks
      where tenant_id = v_tenant and owner = p_owner and number = v.number and v.embedding is not null
      on conflict (tenant_id, owner, number) do update
        set model = excluded.model, sketch = excluded.sketch, embedding = excluded.embedding;
  end loop;
  update memory_scopes set embedded_through = s.embedded_through, embedding_model = p_model, embed_at = now(),
      embed_failures = 0, embedding_error = null
    where owner = p_owner;
end $$;

create or replace function postpone_embedding(p_owner text, p_error text) returns void language plpgsql as $$
begin
  update memory_scopes set embed_failures = embed_failures + 1, embedding_error = p_error,
      embed_at = now() + interval '1 s' * least(2 ^ least(embed_failures, 10), 60)
    where owner = p_owner and embed_at is not null;
end $$;

create or replace function count_unembedded() returns json language plpgsql as $$
begin
  return (
    select coalesce(json_object_agg(owner, (
      select count(*) from memory_chunks where owner = s.owner and number > s.embedded_through
    )), '{}') from memory_scopes s where owner = any (app_owners()) and embed_at is not null
  );
end $$;
