import type { Command } from 'commander';
import { bridge } from '../mcp/bridge.ts';

export function define(command: Command): void {
  command
    .option('--agent <name>', 'the agent whose tools and permissions apply')
    .option('--server <name>', 'offer only this upstream server, under its own names')
    .option('--workspace <name>', 'the named workspace that file tools work in')
    .option('--project <name>', 'whose checks and limits coding tasks have')
    .option('--session <id>', 'make every call in this session')
    .action(bridge);
}
