create or replace function note_first_lesson() returns trigger language plpgsql as $$
begin
  update tenants set keeps_lessons = true, config_version = config_version + 1 where id = new.tenant_id and not keeps_lessons;
  return null;
end $$;

create or replace trigger lesson_added after insert on lessons for each row execute function note_first_lesson();

-- Orders the changes to one scope, so that it keeps to its limit and holds no text twice.
create or replace function lock_lessons(p_owner text) returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock(hashtextextended('lessons ' || app_tenant() || p_owner, 0));
end $$;

create or replace function count_recalled_lessons(p_ids jsonb) returns void language plpgsql as $$
begin
  update lessons set recalled = recalled + 1 where p_ids ? id;
end $$;

-- A run counts once. One user's turns never retire what the whole team is told.
create or replace function count_checked_lessons(p_run text, p_followed jsonb, p_ignored jsonb, p_retire_after int)
returns void language plpgsql as $$
begin
  update lessons set
    checked_in = p_run,
    followed = followed + (p_followed ? text)::int,
    ignored = ignored + (p_ignored ? text)::int,
    status = case
      when p_ignored ? text and followed = 0 and owner <> 'team' and p_retire_after between 1 and ignored + 1 then 'retired'
      else status end
  where owner = any (app_owners()) and (p_followed || p_ignored) ? text and status = 'active' and checked_in is distinct from p_run;
end $$;
