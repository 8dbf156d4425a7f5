-- One owner's use of one MCP server. A server that all users share has one link, which the tenant owns.
create table mcp_links (
  tenant_id text not null references tenants on delete cascade,
  owner text not null,
  server text not null,
  -- Random, so that a namesake of an erased user inherits no connection and no files.
  id text not null,
  plane text not null,
  -- The replica that holds the connection, since a server may keep state between calls.
  proxy text,
  -- OAuth. The grant and the authorization under way are sealed with the tenant's key.
  sealed_grant text,
  sealed_attempt text,
  challenge jsonb,
  refreshing_until timestamptz,
  primary key (tenant_id, owner, server)
);
create index mcp_links_by_server on mcp_links (tenant_id, server, id);
call protect_tenant_table('mcp_links');

-- Links whose connection and files a proxy has yet to remove. No foreign key: these outlive their tenant.
create table discarded_mcp_links (
  tenant_id text not null,
  id text not null,
  plane text not null,
  proxy text not null,
  primary key (tenant_id, id)
);
call protect_tenant_table('discarded_mcp_links');
