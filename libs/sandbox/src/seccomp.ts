import { constants } from 'node:os';
import { auditArchitecture, numberOf, type Syscall } from './syscalls.ts';

/** A test of the low 32 bits of one argument, under a mask. */
export type Condition = { argument: number; mask?: number } & ({ oneOf: number[] } | { noneOf: number[] });

/** Refuses a system call: always, or when the condition holds. */
export interface Ban {
  call: Syscall;
  when?: Condition;
  error?: keyof typeof constants.errno;
}

type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const and = (mask: number): Instruction => [0x54, 0, 0, mask];
const skipIfEqual = (value: number, yes: number, no: number): Instruction => [0x15, yes, no, value];
const skipIfAtLeast = (value: number, yes: number, no: number): Instruction => [0x35, yes, no, value];
const refuse = (error: Ban['error'] = 'EPERM'): Instruction => [
  0x06,
  0,
  0,
  0x5_0000 | constants.errno[error],
];
const allow: Instruction = [0x06, 0, 0, 0x7fff_0000];
const skipOne: Instruction = [0x05, 0, 0, 1];
const offsets = { call: 0, architecture: 4, arguments: 16 };
const x32Calls = 0x4000_0000;

export function banAll(calls: Syscall[], error?: Ban['error']): Ban[] {
  return calls.map((call) => ({ call, error }));
}

const onlyItself: Condition = { argument: 0, noneOf: [0] };

/** Under either back end: what widens the kernel's attack surface, or acts on another process of the same user. */
export const commonBans: Ban[] = [
  ...banAll(['add_key', 'keyctl', 'request_key', 'bpf', 'perf_event_open', 'userfaultfd', 'syslog']),
  ...banAll(['mount', 'setns', 'unshare']),
  // Programs fall back from these. A filter cannot see what they are asked to do.
  ...banAll(['clone3', 'io_uring_setup'], 'ENOSYS'),
  { call: 'clone', when: { argument: 0, mask: 0x1000_0000 /* CLONE_NEWUSER */, noneOf: [0] } },
  { call: 'prlimit64', when: onlyItself },
  { call: 'socket', when: { argument: 0, oneOf: [40 /* AF_VSOCK, which no namespace confines */] } },
];

/** Tests that fall through when the condition holds, and otherwise skip the next instruction. */
function test(when: Condition): Instruction[] {
  const values = 'oneOf' in when ? when.oneOf : when.noneOf;
  return [
    load(offsets.arguments + 8 * when.argument),
    and(when.mask ?? 0xffff_ffff),
    ...values.map((value, index) => skipIfEqual(value, values.length - index, 0)),
    ...('oneOf' in when ? [skipOne] : []),
  ];
}

/** A classic BPF program, in hex, that allows whatever is not banned. */
export function compileFilter(bans: Ban[]): string {
  const program: Instruction[] = [
    // Another architecture's calls have other numbers.
    load(offsets.architecture),
    skipIfEqual(auditArchitecture, 1, 0),
    refuse('ENOSYS'),
    load(offsets.call),
    skipIfAtLeast(x32Calls, 0, 1),
    refuse('ENOSYS'),
    ...bans.flatMap(({ call, when, error }) => {
      const body = when ? [...test(when), refuse(error), load(offsets.call)] : [refuse(error)];
      return [skipIfEqual(numberOf(call), 0, body.length), ...body];
    }),
    allow,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.set([code, 0, ifTrue, ifFalse], index * 8);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes.toString('hex');
}
