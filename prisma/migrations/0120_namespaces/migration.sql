-- A pod joins as the tenant that its namespace is registered to, so two tenants cannot share one.
create unique index tenants_by_namespace on tenants ((spec ->> 'namespace'));
