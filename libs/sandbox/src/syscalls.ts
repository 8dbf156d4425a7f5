/** Each system call's number on x86-64, and on arm64. */
const numbers = {
  add_key: [248, 217],
  bind: [49, 200],
  bpf: [321, 280],
  clock_gettime: [228, 113],
  clone: [56, 220],
  clone3: [435, 435],
  close_range: [436, 436],
  fanotify_init: [300, 262],
  fcntl: [72, 25],
  inotify_add_watch: [254, 27],
  io_uring_setup: [425, 425],
  ioctl: [16, 29],
  ioprio_set: [251, 30],
  keyctl: [250, 219],
  kill: [62, 129],
  landlock_add_rule: [445, 445],
  landlock_create_ruleset: [444, 444],
  landlock_restrict_self: [446, 446],
  listen: [50, 201],
  mount: [165, 40],
  mq_open: [240, 180],
  msgctl: [71, 187],
  msgget: [68, 186],
  msgrcv: [70, 188],
  msgsnd: [69, 189],
  perf_event_open: [298, 241],
  pidfd_open: [434, 434],
  pidfd_send_signal: [424, 424],
  prctl: [157, 167],
  prlimit64: [302, 261],
  request_key: [249, 218],
  rt_sigqueueinfo: [129, 138],
  rt_tgsigqueueinfo: [297, 240],
  sched_setaffinity: [203, 122],
  sched_setattr: [314, 274],
  sched_setparam: [142, 118],
  sched_setscheduler: [144, 119],
  semctl: [66, 191],
  semget: [64, 190],
  semop: [65, 193],
  semtimedop: [220, 192],
  sendmmsg: [307, 269],
  sendmsg: [46, 211],
  sendto: [44, 206],
  setgid: [106, 144],
  setns: [308, 268],
  setpriority: [141, 140],
  setuid: [105, 146],
  shmat: [30, 196],
  shmctl: [31, 195],
  shmget: [29, 194],
  socket: [41, 198],
  socketpair: [53, 199],
  syslog: [103, 116],
  tgkill: [234, 131],
  tkill: [200, 130],
  unshare: [272, 97],
  userfaultfd: [323, 282],
} as const;

export type Syscall = keyof typeof numbers;

const isArm = process.arch === 'arm64';

/** How seccomp names this architecture. */
export const auditArchitecture: number = isArm ? 0xc000_00b7 : 0xc000_003e;

export function numberOf(name: Syscall): number {
  return numbers[name][isArm ? 1 : 0];
}

/** The launcher's whole environment: the numbers that it calls by. */
export const launcherVariables: Record<string, string> = Object.fromEntries(
  Object.keys(numbers).map((name) => [`SYS_${name}`, String(numberOf(name as Syscall))]),
);
