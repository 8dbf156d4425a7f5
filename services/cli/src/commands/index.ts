import type { Command } from 'commander';

type Entry = [summary: string, load: () => Promise<{ define(command: Command): void }>];

/** Every command, in the order of `tenon --help`. */
export const commands: Record<string, Entry> = {
  chat: ['talk to an agent', () => import('./chat.ts')],
  run: ['stream one answer; text piped in is added to the message', () => import('./run.ts')],
  console: ['print a link that signs in to the console once', () => import('./console.ts')],
  session: ['list, read and manage conversations', () => import('./session.ts')],
  approval: ['see and decide what agents ask to do', () => import('./approval.ts')],
  memory: ['add to and search what agents remember', () => import('./memory.ts')],
  lesson: ['see and edit what agents have learned', () => import('./lesson.ts')],
  schedule: ['see, run and pause schedules', () => import('./schedule.ts')],
  task: ['have a worker change a copy of a project, and get its patch', () => import('./task.ts')],
  init: ['set this project up for coding tasks from an MCP client', () => import('./init.ts')],
  mcp: ['serve the tenant’s agents and tools to an MCP client on stdio', () => import('./mcp.ts')],

  apply: ['create or change documents from files', () => import('./apply.ts')],
  diff: ['show what apply would change', () => import('./diff.ts')],
  get: ['list or print documents', () => import('./get.ts')],
  delete: ['delete documents', () => import('./delete.ts')],
  import: ['turn another agent’s set-up into documents', () => import('./import.ts')],
  secret: ['store a secret', () => import('./secret.ts')],

  tenant: ['manage tenants, as the platform admin', () => import('./tenant.ts')],
  key: ['create, list and revoke keys', () => import('./key.ts')],
  usage: ['report tokens and cost', () => import('./usage.ts')],
  audit: ['read and verify the audit log', () => import('./audit.ts')],
  judge: ['read the judge’s decisions, and score a judge', () => import('./judge.ts')],
  api: ['call any route; without arguments, list them', () => import('./api.ts')],

  login: ['sign in to an installation', () => import('./login.ts')],
  logout: ['forget the context’s credentials', () => import('./logout.ts')],
  context: ['choose among installations and credentials', () => import('./context.ts')],
  doctor: ['check the installation, and say how to fix each finding', () => import('./doctor.ts')],
  completion: ['print a shell’s completion script', () => import('./completion.ts')],

  up: ['start Tenon, with its own Postgres, Valkey and NATS', () => import('./up.ts')],
  serve: ['run one service', () => import('./serve.ts')],
  migrate: ['bring the database up to date', () => import('./migrate.ts')],
  cluster: ['the steps of an installation on Kubernetes', () => import('./cluster.ts')],
};
