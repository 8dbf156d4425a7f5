import type { Command } from 'commander';
import { collect } from '../client/arguments.ts';
import { run, type RunOptions } from '../client/run.ts';

export function define(command: Command): void {
  command
    .argument('[message...]')
    .option('--agent <name>', 'the agent to ask')
    .option('--model <model>', 'use this model instead of the agent’s')
    .option('--session <id>', 'continue a session')
    .option('-f, --file <path>', 'send a file or an image along; may be repeated', collect)
    .action((words: string[], options: RunOptions) => run(words.join(' '), options));
}
