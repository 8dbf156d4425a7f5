import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { progress } from './progress.js';

/**
 * Prepares docker/compose.yaml with generated passwords.
 * @returns {string[] | undefined} the arguments of `docker`, or nothing if no engine answers
 */
export function upInDocker() {
  const file = fileURLToPath(new URL('../../docker/compose.yaml', import.meta.url));
  if (!existsSync(file) || spawnSync('docker', ['info'], { stdio: 'ignore', timeout: 15_000 }).status !== 0)
    return undefined;

  const home = process.env.TENON_HOME || join(homedir(), '.tenon');
  const passwords = join(home, 'compose.env');
  if (!existsSync(passwords)) {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const names = ['POSTGRES_PASSWORD', 'TENON_APP_PASSWORD', 'VALKEY_PASSWORD'];
    writeFileSync(passwords, names.map((name) => `${name}=${randomBytes(24).toString('hex')}\n`).join(''), {
      mode: 0o600,
    });
  }
  progress('some programs cannot be had here, so Tenon starts in Docker');
  return ['compose', '--env-file', passwords, '--file', file, 'up', '--build'];
}
