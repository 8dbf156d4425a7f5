import { createConsoleLink } from '@tenon/contracts';
import type { Command } from 'commander';
import { connect } from '../client/connect.ts';
import { print } from '../client/output.ts';

export function define(command: Command): void {
  command
    .argument('[tenant]', 'the tenant to be an admin of', 'default')
    .option('--as <user>', 'the user whose chats and memory to have')
    .option('--no-platform', 'leave out the platform admin’s pages')
    .action(async (tenant: string, { as: user, platform }: { as?: string; platform: boolean }) => {
      const client = await connect('platform');
      const { path, expires_at } = await client.call(createConsoleLink, { body: { tenant, user, platform } });
      const url = client.options.url.replace(/\/$/, '') + path;
      print({ url, expires_at }, url);
    });
}
