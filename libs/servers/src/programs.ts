import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '@tenon/contracts';
/* oxlint-disable @nx/enforce-module-boundaries -- these run before any package is installed, so they are no library */
import {
  cached,
  findOnPath,
  fromCondaForge,
  isRoot,
  MissingProgram,
  runQuietly,
} from '../../../bin/setup/programs.js';
import { progress } from '../../../bin/setup/progress.js';

export { findOnPath, fromCondaForge, isRoot, progress, runQuietly };

/** A data folder belongs to one major version of Postgres, so that is pinned. */
export function postgresBin(): string {
  return fromCondaForge('postgres-18', 'Postgres and pgvector', ['postgresql=18', 'pgvector']);
}

export function valkeyProgram(): string {
  return join(fromCondaForge('valkey-9', 'Valkey', ['valkey-server=9']), 'valkey-server');
}

/** The folder of what the sandbox is made of, and of the git that takes checkpoints. */
export function sandboxBin(): string {
  return fromCondaForge('sandbox-1', 'bubblewrap, Perl and git', ['bubblewrap', 'perl', 'git']);
}

/** conda-forge has no NATS. */
export function natsProgram(): string {
  const otherwise = 'Install it with:\n  go install github.com/nats-io/nats-server/v2@latest';
  return fromDebian({ name: 'nats', deb: 'nats-server', file: 'usr/sbin/nats-server', otherwise });
}

interface DebianProgram {
  /** Its folder in the cache. */
  name: string;
  deb: string;
  file: string;
  /** How to get it without apt. */
  otherwise: string;
}

/** The program on PATH, or else Debian's. For one that needs only libc: it is unpacked, without root. */
export function fromDebian(wanted: DebianProgram): string {
  const program = basename(wanted.file);
  return (
    findOnPath(program) ??
    join(
      cached(wanted.name, (folder) => unpack(wanted, folder)),
      program,
    )
  );
}

function unpack({ deb, file, otherwise }: DebianProgram, folder: string): void {
  const program = basename(file);
  if (!findOnPath('apt-get')) throw new MissingProgram(`${program} is not on PATH. ${otherwise}`);
  progress(`getting ${program} from Debian (once)`);
  const cwd = join(folder, 'download');
  // Package lists of our own: the system's may be missing or stale, and only root can update those.
  const apt = [
    '-o',
    `Dir::State::Lists=${cwd}/lists`,
    '-o',
    `Dir::Cache=${cwd}/cache`,
    '-o',
    'APT::Sandbox::User=root',
  ];
  for (const needed of ['lists/partial', 'cache/archives/partial'])
    mkdirSync(join(cwd, needed), { recursive: true });
  try {
    // One unreachable third-party source fails an update, and need not stop the download.
    spawnSync('apt-get', [...apt, 'update'], { cwd, stdio: 'ignore' });
    runQuietly('apt-get', [...apt, 'download', deb], { cwd });
  } catch (error) {
    throw new MissingProgram(`${messageOf(error)}\n${program} could not be had from apt. ${otherwise}`);
  }
  runQuietly('dpkg-deb', ['-x', readdirSync(cwd).find((name) => name.endsWith('.deb')) ?? '', 'files'], {
    cwd,
  });
  renameSync(join(cwd, 'files', file), join(folder, program));
  rmSync(cwd, { recursive: true });
}
