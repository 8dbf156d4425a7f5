import { GuidanceScope, TenonError } from '@tenon/contracts';
import { Argument, type Command, Option } from 'commander';
import { globalOptions } from '../program.ts';
import type { Kind } from './kind.ts';
import { findKind, kinds, noSuchKind } from './kinds.ts';
import { type Declared, readManifests } from './read.ts';
import type { Address } from './remote.ts';

export interface FileOptions {
  file?: string[];
  recursive?: boolean;
  prune?: boolean;
}

export function withFiles(command: Command, { required = true } = {}): Command {
  const file = new Option(
    '-f, --file <path...>',
    'YAML or JSON files, folders of them, or - for standard input',
  );
  return command
    .addOption(file.makeOptionMandatory(required))
    .option('-R, --recursive', 'read subfolders too');
}

export function readFiles({ file = [], recursive }: FileOptions): Promise<Declared[]> {
  return readManifests(file, { recursive, tenant: globalOptions().tenant });
}

/** Any spelling of a kind is taken. The choices are for help and completion. */
export function withKind(command: Command, usage: string, more: string[] = []): Command {
  const kind = new Argument(usage).choices([...kinds.map(({ plural }) => plural), ...more]);
  return command
    .addArgument(kind.argParser((written) => written))
    .argument('[name...]')
    .addOption(
      new Option('--scope <scope>', 'of skills, prompts and schedules').choices(
        GuidanceScope.shape.scope.unwrap().options,
      ),
    )
    .option('--group <name>', 'the group whose scope is meant');
}

export function kindNamed(written: string): Kind {
  const kind = findKind(written);
  if (!kind) throw new TenonError('invalid_request', noSuchKind(written));
  return kind;
}

export function addressOf(kind: Kind, { scope, group }: GuidanceScope, name?: string): Address {
  return { kind, name, scope, group, tenant: globalOptions().tenant };
}
