-- The tables that hold a tenant's data, oldest first. `user_rule` selects the rows of the user whose id is $1.
create or replace view tenant_tables with (security_invoker) as
  select c.oid::regclass as relation, c.relname::text as name,
    col_description(c.oid, t.attnum) is distinct from 'transient' as exported,
    (
      select string_agg(case attname when 'owner' then $$owner = 'user:' || $1$$ else quote_ident(attname) || ' = $1' end, ' or ')
      from pg_attribute where attrelid = c.oid
        and (attname in ('owner', 'user_id') or (c.relname, attname) = ('users', 'id'))
    ) as user_rule
  from pg_class c join pg_attribute t on t.attrelid = c.oid and t.attname = 'tenant_id'
  where c.relnamespace = (select relnamespace from pg_class where oid = 'tenants'::regclass)
    and c.relkind in ('r', 'p') and not c.relispartition
    and col_description(c.oid, t.attnum) is distinct from 'outlives'
  order by c.oid;

create or replace function exported_tables() returns json language sql stable as $$
  select json_agg(json_build_object(
    'name', name,
    'user_rule', user_rule,
    'columns', (
      select json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod)) order by attnum)
      from pg_attribute
      where attrelid = relation and attnum > 0 and not attisdropped and attgenerated = '' and attname <> 'tenant_id'
    ),
    'key', array(
      select attname from pg_constraint, unnest(conkey) with ordinality k (attnum, place) join pg_attribute using (attnum)
      where conrelid = relation and contype = 'p' and attrelid = relation order by place
    )
  ) order by relation::oid) from tenant_tables where exported
$$;

-- Deletes the tenant's rows, or one user's, until none is left: a trigger may add some as others go, and
-- a foreign key that does not cascade has to wait for a later pass. Row-level security binds a direct caller.
create or replace function delete_rows(p_user text default null) returns void language plpgsql as $$
declare
  t tenant_tables;
  v_rows bigint;
  v_again boolean;
begin
  for pass in 1..20 loop
    v_again := false;
    -- A user's usage is still the tenant's to pay for.
    for t in select * from tenant_tables where p_user is null or (user_rule is not null and name <> 'usage_records') loop
      begin
        execute format(
          'delete from %s where tenant_id = $2 and (%s)', t.relation, case when p_user is null then 'true' else t.user_rule end
        ) using p_user, app_tenant();
        get diagnostics v_rows = row_count;
        v_again := v_again or v_rows > 0;
      exception when foreign_key_violation or restrict_violation then
        v_again := true;
      end;
    end loop;
    if not v_again then return; end if;
  end loop;
  raise exception 'some rows could not be deleted';
end $$;

-- An import checks foreign keys at its end, so that no order of tables or rows matters, and no cycle.
do $$
declare
  k record;
begin
  for k in
    select conrelid::regclass as relation, conname from pg_constraint
    where contype = 'f' and not condeferrable and conparentid = 0 and conrelid in (select relation from tenant_tables)
  loop
    execute format('alter table %s alter constraint %I deferrable initially immediate', k.relation, k.conname);
  end loop;
end $$;
