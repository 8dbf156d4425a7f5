create extension if not exists vector;

-- While it is false, a first turn does not ask for a digest.
alter table tenants add column keeps_memories boolean not null default false;

-- One owner's index. Its row lock orders all writes to it, so chunk numbers grow in the order of commits
-- and `embedded_through` can be a cursor. `embedding_round` changes when it starts over.
create table memory_scopes (
  tenant_id text not null references tenants on delete cascade,
  owner text not null,
  last_chunk int not null default 0,
  chunks int not null default 0,
  length bigint not null default 0,
  embedding_model text,
  embedded_through int not null default 0,
  embedding_round uuid not null default gen_random_uuid(),
  embed_at timestamptz,
  embed_failures int not null default 0,
  embedding_error text,
  primary key (tenant_id, owner)
) with (fillfactor = 70);
create index memory_scopes_due on memory_scopes (embed_at) where embed_at is not null;
call protect_tenant_table('memory_scopes');

-- The text index. Row-level security keeps Postgres from using a GIN index, but not this btree.
-- A row lists the chunks of one block of 1,024 that hold a term, in four bytes each: the chunk's
-- place in the block (10 bits), the term's count (10 bits) and the chunk's length (12 bits).
create table memory_postings (
  tenant_id text not null,
  owner text not null,
  term text collate "C" not null,
  block int not null,
  entries bytea storage plain not null,
  primary key (tenant_id, owner, term, block)
) partition by hash (tenant_id);
call protect_tenant_table('memory_postings');

-- What came from a session goes with it, in the same transaction, and cannot be written afterwards.
create table memories (
  tenant_id text not null,
  id text not null,
  owner text not null,
  kind text not null,
  content text not null,
  characters int not null,
  at timestamptz not null,
  thread text,
  metadata json not null,
  author text,
  session_id text,
  run_id text,
  updated_at timestamptz not null default now(),
  primary key (tenant_id, id),
  foreign key (tenant_id, session_id) references sessions on delete cascade,
  foreign key (tenant_id, author) references users on delete set null (author)
) partition by hash (tenant_id);
create index memories_by_owner on memories (owner, tenant_id, id);
create index memories_by_time on memories (owner, tenant_id, at) where kind <> 'conversation';
create index memories_expiring on memories (tenant_id, at) where kind = 'conversation';
create index memories_by_session on memories (session_id, tenant_id, id) where session_id is not null;
create index memories_by_author on memories (author, tenant_id) where author is not null;
call protect_tenant_table('memories');

-- `position` and `part` order a thread, and outlast an edit. `terms` names the postings to clean on a delete.
create table memory_chunks (
  tenant_id text not null,
  owner text not null,
  number int not null,
  memory_id text not null,
  thread text,
  position int not null,
  part int not null,
  length int not null,
  content text not null,
  terms text not null,
  primary key (tenant_id, owner, number),
  foreign key (tenant_id, memory_id) references memories on delete cascade
) partition by hash (tenant_id);
create index memory_chunks_by_memory on memory_chunks (memory_id, tenant_id);
create index memory_chunks_by_thread on memory_chunks (thread, tenant_id, owner, position, part) include (number)
  where thread is not null;
call protect_tenant_table('memory_chunks');

-- Sketches are read by the scope and vectors by the few, so the sketch stays in the row
-- and a wide vector goes out of it. `digest` is of the text, and finds a vector to reuse.
create table memory_vectors (
  tenant_id text not null,
  owner text not null,
  number int not null,
  model text not null,
  digest bytea not null,
  sketch bytea storage plain not null,
  embedding vector storage external not null,
  primary key (tenant_id, owner, number),
  foreign key (tenant_id, owner, number) references memory_chunks on delete cascade
) partition by hash (tenant_id);
create index memory_vectors_by_digest on memory_vectors (digest, tenant_id, owner, model);
call protect_tenant_table('memory_vectors');

do $$
declare
  parent text;
begin
  foreach parent in array array['memory_postings', 'memories', 'memory_chunks', 'memory_vectors'] loop
    for remainder in 0..7 loop
      execute format(
        'create table %I partition of %I for values with (modulus 8, remainder %s)',
        parent || '_' || remainder, parent, remainder
      );
    end loop;
  end loop;
end $$;

-- The graph's edges. Each is also a memory, which holds its sentence and its source. An entity is
-- its key, so none is left behind when its last fact goes.
create table memory_facts (
  tenant_id text not null,
  id text not null,
  owner text not null,
  subject_key text not null,
  subject json not null,
  relation text not null,
  object_key text not null,
  object json not null,
  exclusive boolean not null,
  at timestamptz not null,
  primary key (tenant_id, id),
  foreign key (tenant_id, id) references memories on delete cascade
);
create index memory_facts_by_subject on memory_facts (subject_key, tenant_id, owner, relation);
create index memory_facts_by_object on memory_facts (object_key, tenant_id, owner);
call protect_tenant_table('memory_facts');

-- Indexed turns that the graph has yet to learn from. Each new turn puts off its whole session.
create table memory_distillations (
  tenant_id text not null,
  id text not null,
  owner text not null,
  session_id text not null,
  due_at timestamptz not null,
  failures int not null default 0,
  primary key (tenant_id, id),
  foreign key (tenant_id, id) references memories on delete cascade
);
create index memory_distillations_by_session on memory_distillations (session_id);
create index memory_distillations_due on memory_distillations (due_at);
call protect_tenant_table('memory_distillations');

-- The session service's: runs that have ended and are not yet indexed. No foreign key, which every turn would pay for.
create table unindexed_runs (
  tenant_id text not null,
  run_id text not null,
  owner text not null,
  due_at timestamptz not null default now(),
  primary key (tenant_id, run_id)
);
call protect_tenant_table('unindexed_runs');
