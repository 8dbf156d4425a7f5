import type { Command } from 'commander';

type Entry = [summary: string, load: () => Promise<{ define(command: Command): void }>];

/** Every command, in the order of `tenon --help`. */
export const commands: Record<string, Entry> = {
  run: ['stream one answer; text piped in is added to the message', () => import('./run.ts')],
  console: ['print a link that signs in to the console once', () => import('./console.ts')],
  mcp: ['serve the tenant’s agents and tools to an MCP client on stdio', () => import('./mcp.ts')],

  up: ['start Tenon, with its own Postgres, Valkey and NATS', () => import('./up.ts')],
  serve: ['run one service', () => import('./serve.ts')],
  migrate: ['bring the database up to date', () => import('./migrate.ts')],
  cluster: ['the steps of an installation on Kubernetes', () => import('./cluster.ts')],
};
