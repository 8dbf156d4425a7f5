import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export function homeFolder(): string {
  return resolve(process.env.TENON_HOME || join(homedir(), '.tenon'));
}

/** Holds the address of the home's gateway while `tenon up` runs. */
export function urlFile(home: string): string {
  return join(home, 'run', 'url');
}
