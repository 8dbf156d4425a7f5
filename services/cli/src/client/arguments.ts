import { type Command, InvalidArgumentError } from 'commander';

export function positiveNumber(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text) || Number(text) === 0)
    throw new InvalidArgumentError('Expected a number above 0, such as 20.');
  return Number(text);
}

export function withLimit(command: Command, most: number = 50): Command {
  return command.option('--limit <count>', 'show at most this many', positiveNumber, most);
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
