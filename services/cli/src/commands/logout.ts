import { TenonError } from '@tenon/contracts';
import type { Command } from 'commander';
import { chosenContext } from '../client/connect.ts';
import { localName, saveContext } from '../client/contexts.ts';
import { print } from '../client/output.ts';

export function define(command: Command): void {
  command.action(() => {
    const { name } = chosenContext();
    if (!name || name === localName)
      throw new TenonError('invalid_request', 'This context has no stored credential.');
    saveContext(name, { key: undefined, admin_key: undefined, login: undefined });
    print({ context: name }, `Forgot the credentials of ${name}.`);
  });
}
