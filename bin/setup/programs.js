import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { lock } from './lock.js';
import { progress } from './progress.js';

/** A program that Tenon needs and cannot get. The message ends with the line that installs it. */
export class MissingProgram extends Error {}

export const isRoot = process.getuid?.() === 0;

/** Shared by all homes. Root's is outside /root, because Postgres runs from it under another user. */
export const cacheDir =
  process.env.TENON_CACHE ||
  (isRoot ? '/var/cache/tenon' : join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tenon'));

/**
 * @param {string} name
 * @returns {string | undefined}
 */
export function findOnPath(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * Runs a set-up step quietly, and shows its output only if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function runQuietly(command, args, options) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { ...options, maxBuffer: 2 ** 26 });
  if (status === 0) return;
  const output =
    error?.message ?? `${String(stdout)}${String(stderr)}`.trim().split('\n').slice(-25).join('\n');
  throw new Error(`"${[command, ...args].join(' ')}" failed:\n${output}`);
}

/**
 * Fills a folder of the cache once, also when several launchers start together.
 * @param {string} name
 * @param {(folder: string) => void} fill
 * @returns {string} the folder
 */
export function cached(name, fill) {
  const folder = join(cacheDir, name);
  const done = join(folder, '.complete');
  if (existsSync(done)) return folder;
  // Whatever the caller's umask, other users must be able to run these programs.
  const umask = process.umask(0o022);
  mkdirSync(cacheDir, { recursive: true });
  const unlock = lock(`${folder}.lock`);
  try {
    if (existsSync(done)) return folder;
    rmSync(folder, { recursive: true, force: true });
    fill(folder);
    writeFileSync(done, '');
    return folder;
  } finally {
    unlock();
    process.umask(umask);
  }
}

/**
 * Installs packages from conda-forge.
 * @param {string} name
 * @param {string} title
 * @param {string[]} packages
 * @returns {string} the folder of their programs
 */
export function fromCondaForge(name, title, packages) {
  const prefix = cached(name, (folder) => {
    const micromamba = findOnPath('micromamba') ?? process.env.MAMBA_EXE;
    if (!micromamba) {
      throw new MissingProgram(
        `Getting ${title} takes micromamba. Install it with:\n  "\${SHELL}" <(curl -L micro.mamba.pm/install.sh)`,
      );
    }
    progress(`getting ${title} from conda-forge (once)`);
    const where = ['--root-prefix', join(cacheDir, 'conda'), '--prefix', folder];
    runQuietly(micromamba, [
      'create',
      '--yes',
      '--quiet',
      ...where,
      '--override-channels',
      '--channel',
      'conda-forge',
      ...packages,
    ]);
  });
  return join(prefix, 'bin');
}
