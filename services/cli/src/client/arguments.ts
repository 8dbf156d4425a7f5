import { MemoryPlace } from '@tenon/contracts';
import { type Command, InvalidArgumentError, Option } from 'commander';

export function positiveNumber(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text) || Number(text) === 0)
    throw new InvalidArgumentError('Expected a number above 0, such as 20.');
  return Number(text);
}

export function withLimit(command: Command, most: number = 50): Command {
  return command.option('--limit <count>', 'show at most this many', positiveNumber, most);
}

/** Whose memories or lessons a command means. */
export function withPlace(command: Command): Command {
  return command
    .addOption(new Option('--scope <scope>').choices(MemoryPlace.shape.scope.unwrap().options))
    .option('--group <name>', 'the group that is meant');
}

/** For an option that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For a repeated NAME=VALUE. */
export function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Expected NAME=VALUE.');
  return { ...earlier, [name]: value };
}
