import type { Command } from 'commander';
import { up } from '../launcher/up.ts';

export function define(command: Command): void {
  command.option('--split', 'give each service a process of its own').action(up);
}
