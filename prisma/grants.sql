-- Runs after every migration. A table's comment can narrow what services may do with it:
-- 'append-only' or 'read-only'.
do $$
declare
  service text := current_setting('tenon.service_role');
  target record;
begin
  execute format('grant usage on schema %I to %I', current_schema(), service);

  for target in
    select oid::regclass as name, obj_description(oid, 'pg_class') as mode from pg_class
    where relnamespace = current_schema()::regnamespace and relkind in ('r', 'p', 'v')
      and not relispartition and relname <> '_prisma_migrations' and pg_has_role(relowner, 'usage')
  loop
    execute format('grant %s on %s to %I', case target.mode
      when 'append-only' then 'select, insert'
      when 'read-only' then 'select'
      else 'select, insert, update, delete' end, target.name, service);
  end loop;

  for target in
    select oid::regprocedure as name from pg_proc where pronamespace = current_schema()::regnamespace and prosecdef
  loop
    execute format('revoke all on function %s from public', target.name);
    execute format('grant execute on function %s to %I', target.name, service);
  end loop;
end $$;
