create or replace function record_usage(p_record json) returns void language plpgsql as $$
declare
  u usage_records := json_populate_record(null::usage_records, p_record);
begin
  u.tenant_id := app_tenant();
  u.at := now();
  insert into usage_records select u.*;
end $$;
