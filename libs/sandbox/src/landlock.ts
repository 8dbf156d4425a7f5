import { execFile } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import type { Backend } from './backend.ts';
import { type Ban, banAll, commonBans, compileFilter } from './seccomp.ts';
import { numberOf } from './syscalls.ts';
import type { System } from './system.ts';

const access = { execute: 1, writeFile: 2, readFile: 4, readFolder: 8, devices: 0x840, truncate: 0x4000 };
/** Every right to files that Landlock 4 knows. */
const allFileAccess = 0x7fff;
const bindAndConnect = 3;
const signalsAndAbstractSockets = 3;
const firstVersion = { tcp: 4, signals: 6 };

const devices = ['/dev/null', '/dev/zero', '/dev/full', '/dev/random', '/dev/urandom'];
/** Not all of /proc, which shows other commands' arguments. */
const machineFacts = ['/proc/cpuinfo', '/proc/meminfo', '/proc/stat', '/sys/devices/system/cpu'];

const fastOpen = { mask: 0x2000_0000, noneOf: [0] };
const socketType = { argument: 1, mask: 0xf };

/** What Landlock does not see, and namespaces would have hidden. */
const bans: Ban[] = [
  ...commonBans,
  // Landlock judges TCP's connect() alone, so every other way out is closed.
  { call: 'socket', when: { argument: 0, noneOf: [2 /* AF_INET */] }, error: 'EACCES' },
  { call: 'socket', when: { ...socketType, noneOf: [1 /* SOCK_STREAM */] }, error: 'EACCES' },
  { call: 'socket', when: { argument: 2, noneOf: [0, 6 /* IPPROTO_TCP */] }, error: 'EACCES' },
  { call: 'socketpair', when: { ...socketType, noneOf: [1, 5 /* SOCK_SEQPACKET */] }, error: 'EACCES' },
  { call: 'sendto', when: { argument: 3, ...fastOpen } },
  { call: 'sendmsg', when: { argument: 2, ...fastOpen } },
  { call: 'sendmmsg', when: { argument: 3, ...fastOpen } },
  ...banAll(['bind', 'listen'], 'EACCES'),
  // A watch would tell the names of other workspaces.
  ...banAll(['inotify_add_watch', 'fanotify_init']),
  ...banAll(['shmget', 'shmat', 'shmctl', 'msgget', 'msgsnd', 'msgrcv', 'msgctl', 'mq_open']),
  ...banAll(['semget', 'semop', 'semtimedop', 'semctl', 'ioprio_set']),
  { call: 'setpriority', when: { argument: 0, noneOf: [0 /* PRIO_PROCESS */] } },
  { call: 'setpriority', when: { argument: 1, noneOf: [0] } },
  ...(['sched_setaffinity', 'sched_setattr', 'sched_setparam', 'sched_setscheduler'] as const).map(
    (call) => ({
      call,
      when: { argument: 0, noneOf: [0] },
    }),
  ),
];

/** Where Landlock cannot keep signals inside the sandbox, a command may send none. */
const signalBans: Ban[] = [
  ...banAll(['kill', 'tkill', 'tgkill', 'rt_sigqueueinfo', 'rt_tgsigqueueinfo', 'pidfd_send_signal']),
  { call: 'fcntl', when: { argument: 1, oneOf: [8 /* F_SETOWN */, 15 /* F_SETOWN_EX */] } },
  { call: 'ioctl', when: { argument: 1, oneOf: [0x8901 /* FIOSETOWN */, 0x8902 /* SIOCSPGRP */] } },
];

export async function landlockVersion(system: System): Promise<number> {
  const ask = `print syscall ${numberOf('landlock_create_ruleset')}, 0, 0, 1`;
  return Number((await promisify(execFile)(system.program('perl'), ['-e', ask], { env: {} })).stdout);
}

/** Needs no namespace and no privilege, so it works in a restricted pod. Folders stay at their real paths. */
export function landlock(system: System, version: number): Backend {
  if (!(version >= firstVersion.tcp)) throw new Error('it takes Linux 6.7 or later, with Landlock enabled');
  const scopesSignals = version >= firstVersion.signals;
  const seccomp = [compileFilter(scopesSignals ? bans : [...bans, ...signalBans])];
  const read = access.execute | access.readFile;
  const systemRules = [
    ...[...system.paths, ...system.unhidden, ...machineFacts.filter((path) => existsSync(path))].map(
      (path) => `${statSync(path).isDirectory() ? read | access.readFolder : read} ${path}`,
    ),
    ...devices.map((path) => `${access.readFile | access.writeFile | access.truncate} ${path}`),
  ];
  return {
    name: 'landlock',
    hasNamespaces: false,
    confine: ({ mounts, proxy }) => ({
      wrapper: [],
      plan: {
        seccomp,
        landlock: [allFileAccess, bindAndConnect, scopesSignals ? signalsAndAbstractSockets : 0],
        allow_path: [
          ...systemRules,
          ...mounts.map(
            ({ path, writable }) =>
              `${writable ? allFileAccess & ~access.devices : read | access.readFolder} ${path}`,
          ),
        ],
        allow_port: proxy ? [proxy.port] : [],
      },
    }),
  };
}
