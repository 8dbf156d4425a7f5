import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, relative, sep } from 'node:path';

export function holds(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** Such a folder is no project: credentials lie there under more names than can be listed. */
export function holdsHome(folder: string): boolean {
  return existsSync(homedir()) && holds(folder, realpathSync(homedir()));
}
