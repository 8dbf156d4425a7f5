import type { Visit } from './run-feed.ts';
import type { Threads } from './threads.ts';

/** One HTTP request to one agent. */
export interface AgentVisit extends Visit {
  agent: { name: string; revision: number; description?: string };
  threads: Threads;
  urlOf(path: string): string;
}
