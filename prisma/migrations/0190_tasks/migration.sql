-- A coding task is a launch, and each of its runs a step.
alter table launches drop constraint launches_kind_check, add constraint launches_kind_check
  check (kind in ('occurrence', 'agent_task', 'hook_task', 'workflow_run', 'coding_task', 'step'));
