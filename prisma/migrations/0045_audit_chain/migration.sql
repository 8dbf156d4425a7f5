-- Null until the sealer has chained the entry.
alter table audit_entries add column seq int, add column mac text;
create unique index audit_entries_sealed on audit_entries (tenant_id, seq) where seq is not null;
create index audit_entries_unsealed on audit_entries (tenant_id, id) where seq is null;

-- Both ends of a tenant's chain: its last entry, and the last one that retention removed.
create table audit_heads (
  tenant_id text primary key references tenants on delete cascade,
  seq int not null,
  mac text not null,
  anchor_seq int not null,
  anchor_mac text not null,
  signature text not null
);
call protect_tenant_table('audit_heads');
