import type { Command } from 'commander';
import { run, type RunOptions } from '../client/run.ts';

export function define(command: Command): void {
  command
    .argument('[message...]')
    .option('--agent <name>', 'the agent to ask')
    .option('--model <model>', 'use this model instead of the agent’s')
    .option('--session <id>', 'continue a session')
    .action((words: string[], options: RunOptions) => run(words.join(' '), options));
}
