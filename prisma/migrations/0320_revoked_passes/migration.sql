-- A console's pass is signed, not stored. One that was signed out is kept here until it would have expired.
create table revoked_passes (
  hash text primary key,
  expires_at timestamptz not null
);
alter table revoked_passes enable row level security, force row level security;
create policy in_scope on revoked_passes using ((select current_setting('app.platform', true) = 'on'));
create policy migrator on revoked_passes to current_user using (true);
