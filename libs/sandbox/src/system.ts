import { existsSync, globSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Settings } from './settings.ts';

/** What every command may read of this machine. */
export interface System {
  paths: string[];
  /** Further paths, for a back end under which they are seen to exist. */
  unhidden: string[];
  /** The value of PATH. */
  searchPath: string;
  program(name: 'bwrap' | 'perl' | 'git'): string;
}

const programFolders = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];

/** Never all of /etc, which holds keys and other programs' configuration. */
const fromEtc = [
  'alternatives',
  'fonts',
  'group',
  'hosts',
  'ld.so.cache',
  'localtime',
  'nsswitch.conf',
  'os-release',
  'passwd',
  'pki/ca-trust',
  'pki/tls/certs',
  'ssl/certs',
  'ssl/openssl.cnf',
];

/** Not needed. But Landlock refuses what it cannot hide, and programs that would do without these then fail. */
const expectedInEtc = [
  'bash.bashrc',
  'debian_version',
  'java-*',
  'mime.types',
  'perl',
  'python3*',
  'timezone',
];

/** Never a whole prefix, which for ~/bin/node would be a home folder. */
const fromPrefix = ['bin', 'lib', 'libexec', 'ssl', 'share/git-core'];

export function describeSystem({ TENON_SANDBOX_BIN, TENON_SANDBOX_PATHS }: Settings): System {
  const nodeBin = dirname(realpathSync(process.execPath));
  const installed = [nodeBin, TENON_SANDBOX_BIN]
    .flatMap((bin) => [bin, ...fromPrefix.map((folder) => join(dirname(bin), folder))])
    .filter((path) => !path.startsWith('/usr/'));
  const paths = [
    ...programFolders,
    ...fromEtc.map((name) => `/etc/${name}`),
    ...installed,
    ...TENON_SANDBOX_PATHS,
  ];
  const added = TENON_SANDBOX_PATHS.map((path) => (existsSync(join(path, 'bin')) ? join(path, 'bin') : path));
  return {
    paths: [...new Set(paths)].filter((path) => existsSync(path)),
    unhidden: globSync(expectedInEtc.map((name) => `/etc/${name}`)).filter((path) => existsSync(path)),
    searchPath: [
      ...new Set([...added, nodeBin, '/usr/local/bin', '/usr/bin', '/bin', TENON_SANDBOX_BIN]),
    ].join(':'),
    program: (name) => join(TENON_SANDBOX_BIN, name),
  };
}
