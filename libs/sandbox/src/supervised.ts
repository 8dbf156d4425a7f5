import { spawn } from 'node:child_process';
import type { Duplex, Readable } from 'node:stream';
import type { Plan } from './backend.ts';
import type { Ending, RunningCommand, StopReason } from './command.ts';
import { launcherVariables } from './syscalls.ts';

export type Verdict = Pick<Ending, 'reason' | 'code'>;

/** The plan goes over a socket, so that no secret shows in a process list, and no variable acts on the launcher. */
function encode(plan: Plan): Buffer {
  const fields = Object.entries(plan).flatMap(([name, values]) =>
    values.map((value) => `${name}\0${value}\0`),
  );
  return Buffer.from(`${Buffer.byteLength(fields.join(''))}\n${fields.join('')}`);
}

export interface Supervised extends Omit<RunningCommand, 'ended'> {
  /** Starts the command. */
  send(this: void, plan: Plan): void;
  verdict: Promise<Verdict>;
}

/** Starts launcher/supervise.pl, under whatever wraps it, and talks to it. */
export function startSupervised([program = '', ...args]: string[], interactive: boolean): Supervised {
  const child = spawn(program, args, {
    cwd: '/',
    env: launcherVariables,
    // A signal to Tenon's group must not kill the supervisor before it has cleaned up.
    detached: true,
    stdio: [interactive ? 'pipe' : 'ignore', 'pipe', 'pipe', 'pipe'],
  });
  const control = child.stdio[3] as Duplex;
  const [stdout, stderr] = [child.stdout as Readable, child.stderr as Readable];
  for (const emitter of [child, control, child.stdin, stdout, stderr]) emitter?.on('error', () => {});

  let stoppedFor: StopReason | undefined;
  const verdict = new Promise<Verdict>((resolve) => {
    let text = '';
    const settle = (): void => {
      const [reason, code] = text.split(' ');
      resolve(
        reason === 'exit'
          ? { reason, code: Number(code) }
          : { reason: stoppedFor ?? ((reason || 'failed') as StopReason) },
      );
    };
    control.on('data', (bytes: Buffer) => (text += bytes.toString()));
    control.on('end', settle).on('close', settle);
  });
  const stop = (reason: StopReason = 'stopped'): void => {
    stoppedFor ??= reason;
    control.end();
  };
  return {
    stdin: child.stdin,
    stdout,
    stderr,
    verdict,
    stop,
    send: (plan) => void control.write(encode(plan)),
  };
}
