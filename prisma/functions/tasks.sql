-- However a coding task ends, its two copies go, and so does an upload that was made only for it.
create or replace function release_task_copies() returns trigger
language plpgsql security definer set search_path from current as $$
declare
  v_source json := new.plan #> '{work,order,source}';
begin
  delete from workspaces
    where tenant_id = new.tenant_id and owner = new.owner and name in ('task:' || new.id, 'task:' || new.id || ':base');
  if (v_source ->> 'discard')::boolean then
    delete from files where tenant_id = new.tenant_id and owner = new.owner and id = v_source ->> 'file_id';
  end if;
  return null;
end $$;

create or replace trigger task_copies_released after update of ended_at on launches for each row
  when (new.kind = 'coding_task' and old.ended_at is null and new.ended_at is not null)
  execute function release_task_copies();
