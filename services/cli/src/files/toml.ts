import { parse, TomlError } from 'smol-toml';
import { Mistakes } from './mistakes.ts';

export function parseToml(text: string, file: string): object {
  try {
    return structuredClone(parse(text, { integersAsBigInt: 'asNeeded' }));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new Mistakes([{ file, line: error.line, message: error.message.split('\n', 1).join('') }]);
  }
}
