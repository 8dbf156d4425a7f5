import type { ServiceName } from '@tenon/contracts';
import { Argument, type Command } from 'commander';
import { serve } from '../launcher/serve.ts';
import { serviceNames } from '../launcher/services.ts';

export function define(command: Command): void {
  command
    .addArgument(new Argument('<service>').choices(serviceNames))
    .action((name: ServiceName) => serve(name));
}
