alter table sessions add column reasoning_effort text;
