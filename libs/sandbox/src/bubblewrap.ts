import { lstatSync, readlinkSync } from 'node:fs';
import type { Backend } from './backend.ts';
import { commonBans, compileFilter } from './seccomp.ts';
import { commandUser } from './settings.ts';
import type { System } from './system.ts';

const proxySocket = '/run/proxy.sock';
const sharedMemoryBytes = 64 * 2 ** 20;

/** A link such as /bin stays a link, which is cheaper than a mount. */
function show(path: string): string[] {
  const isTopLevelLink = path.lastIndexOf('/') === 0 && lstatSync(path).isSymbolicLink();
  return isTopLevelLink ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
}

/** Namespaces of its own for each command: only what is mounted exists, and the network is an empty loopback. */
export function bubblewrap(system: System): Backend {
  const seccomp = [compileFilter(commonBans)];
  const isolation = [
    ['--unshare-all', '--unshare-user', '--disable-userns', '--new-session', '--hostname', 'sandbox'],
    // The supervisor is process 1, so no command can signal it, and none outlives it.
    ['--as-pid-1', '--die-with-parent'],
    commandUser === undefined ? [] : ['--uid', '65534', '--gid', '65534'],
    ['--proc', '/proc', '--dev', '/dev', '--size', String(sharedMemoryBytes), '--tmpfs', '/dev/shm'],
  ].flat();
  const systemMounts = system.paths.flatMap(show);
  return {
    name: 'bubblewrap',
    hasNamespaces: true,
    confine: ({ mounts, proxy }) => ({
      wrapper: [
        system.program('bwrap'),
        ...isolation,
        ...mounts.flatMap(({ path, at, writable }) => [writable ? '--bind' : '--ro-bind', path, at]),
        ...systemMounts,
        ...(proxy ? ['--ro-bind', proxy.socket, proxySocket] : []),
        // Both are in memory, where no limit would count what is written.
        '--remount-ro',
        '/dev',
        '--remount-ro',
        '/',
      ],
      plan: { seccomp, forward: proxy ? [proxy.port, proxySocket, proxy.password] : [] },
    }),
  };
}
