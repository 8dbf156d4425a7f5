-- The unique index decides a race. This names the cause.
create or replace function refuse_shared_namespace() returns trigger language plpgsql as $$
declare
  holder text := (select code from tenants where spec ->> 'namespace' = new.spec ->> 'namespace' and code <> new.code);
begin
  if holder is not null then
    perform refuse('conflict', format('namespace: "%s" belongs to the tenant "%s".', new.spec ->> 'namespace', holder));
  end if;
  return new;
end $$;

create or replace trigger one_tenant_a_namespace before insert or update of spec on tenants for each row
  execute function refuse_shared_namespace();
