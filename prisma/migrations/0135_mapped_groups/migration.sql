-- Those of a user's groups that an issuer gave, and that go when their mapping does.
alter table users add mapped_groups text[] not null default '{}';
