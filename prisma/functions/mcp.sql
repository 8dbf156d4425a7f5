-- Returns the owner's link to a server, making it with the proposed id if there is none.
create or replace function open_mcp_link(p_owner text, p_server text, p_plane text, p_id text) returns json
language plpgsql as $$
declare
  link mcp_links;
begin
  select * into link from mcp_links where owner = p_owner and server = p_server;
  if link.plane is distinct from p_plane then
    -- A run that began before the server was deleted must not bring it back.
    if not exists (select from documents where kind = 'mcp-servers' and name = p_server) then
      perform refuse('not_found', format('There is no mcp server "%s".', p_server));
    end if;
    insert into mcp_links (tenant_id, owner, server, id, plane)
      values (app_tenant(), p_owner, p_server, p_id, p_plane)
      on conflict (tenant_id, owner, server) do update set plane = p_plane
      returning * into link;
  end if;
  return to_json(link);
end $$;

-- Moves a link off a proxy that is gone. Of two proposals the first wins, and both callers get it.
create or replace function place_mcp_link(p_server text, p_id text, p_gone text, p_proxy text) returns json
language sql as $$
  update mcp_links set proxy = case when proxy is not distinct from p_gone then p_proxy else proxy end
  where server = p_server and id = p_id returning to_json(proxy)
$$;

-- True for the one replica that may spend this grant's refresh token.
create or replace function claim_mcp_refresh(p_server text, p_id text, p_sealed_grant text) returns boolean
language plpgsql as $$
begin
  update mcp_links set refreshing_until = now() + interval '30 seconds'
  where server = p_server and id = p_id and sealed_grant = p_sealed_grant
    and (refreshing_until is null or refreshing_until < now());
  return found;
end $$;

-- However a link's row goes, its process and files follow.
create or replace function discard_mcp_link() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  insert into discarded_mcp_links (tenant_id, id, plane, proxy)
    values (old.tenant_id, old.id, old.plane, old.proxy) on conflict do nothing;
  return null;
end $$;

create or replace trigger discarded after delete on mcp_links
  for each row when (old.proxy is not null) execute function discard_mcp_link();

create or replace function mcp_links_to_remove() returns json
language sql security definer set search_path from current as $$
  select coalesce(json_agg(l), '[]') from (select * from discarded_mcp_links order by random() limit 100) l
$$;

-- A server's links go in the transaction that deletes it, whoever owns them.
create or replace function drop_mcp_links() returns trigger
language plpgsql security definer set search_path from current as $$
begin
  delete from mcp_links where tenant_id = old.tenant_id and server = old.name;
  return null;
end $$;

create or replace trigger drop_mcp_links after delete on documents
  for each row when (old.kind = 'mcp-servers') execute function drop_mcp_links();
