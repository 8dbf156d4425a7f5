import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { randomToken } from '@tenon/runtime';

export function keyFile(home: string, name: string): string {
  return join(home, 'keys', name);
}

export function readKey(home: string, name: string): string | undefined {
  const file = keyFile(home, name);
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

/** Written whole or not at all: without the master key, no stored secret can be read again. */
export function writeKey(home: string, name: string, value: string): string {
  const file = keyFile(home, name);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.new`, `${value}\n`, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
  return value;
}

/** A random value that is made once and kept in the home. */
export function keptKey(home: string, name: string, prefix: string = ''): string {
  return readKey(home, name) ?? writeKey(home, name, prefix + randomToken());
}
