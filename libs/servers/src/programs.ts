import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@tenon/contracts';
// These run before any package is installed, so they live beside the entry script.
// oxlint-disable-next-line @nx/enforce-module-boundaries
import {
  cached,
  findOnPath,
  fromCondaForge,
  isRoot,
  MissingProgram,
  progress,
  runQuietly,
} from '../../../bin/setup/programs.js';

export { findOnPath, fromCondaForge, isRoot, MissingProgram, progress, runQuietly };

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

/** conda-forge has no NATS. Debian's needs only libc, and can be unpacked without root. */
export function natsProgram(): string {
  return findOnPath('nats-server') ?? join(cached('nats', unpackDebianNats), 'nats-server');
}

function unpackDebianNats(folder: string): void {
  const install = 'Install it with:\n  go install github.com/nats-io/nats-server/v2@latest';
  if (!findOnPath('apt-get')) throw new MissingProgram(`nats-server is not on PATH. ${install}`);
  progress('getting NATS from Debian (once)');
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
    runQuietly('apt-get', [...apt, 'download', 'nats-server'], { cwd });
  } catch (error) {
    throw new MissingProgram(`${messageOf(error)}\nnats-server could not be had from apt. ${install}`);
  }
  runQuietly('dpkg-deb', ['-x', readdirSync(cwd).find((file) => file.endsWith('.deb')) ?? '', 'files'], {
    cwd,
  });
  renameSync(join(cwd, 'files/usr/sbin/nats-server'), join(folder, 'nats-server'));
  rmSync(cwd, { recursive: true });
}
