import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { pause } from '@tenon/runtime';
import type { Backend, Plan } from './backend.ts';
import type { Command } from './command.ts';
import { diskUsage } from './folders.ts';
import { megabyte, type Settings } from './settings.ts';
import type { Verdict } from './supervised.ts';

const rlimit = { fileSize: 1, data: 2, core: 4, processes: 6 };

function threadsOnThisMachine(): number {
  return Number(/\/(\d+)/.exec(readFileSync('/proc/loadavg', 'utf8'))?.[1]);
}

/**
 * The supervisor ends a command that passes a limit, and can say which. The kernel's limits are set wider: they only
 * bound what can happen between two of its looks.
 */
export function limitsPlan(settings: Settings, backend: Backend, { disk }: Command): Plan {
  const { TENON_SANDBOX_PROCESSES: processes, TENON_SANDBOX_MEMORY_MB: memory } = settings;
  // Without a user namespace, the kernel counts all of the user's threads against the limit.
  const others = backend.hasNamespaces ? 0 : threadsOnThisMachine();
  return {
    processes: [processes],
    kilobytes: [memory * 1024],
    rlimit: [
      `${rlimit.core} 0`,
      `${rlimit.processes} ${others + 2 * processes}`,
      // Thread stacks and untouched heaps count too.
      `${rlimit.data} ${(2 * memory + 1024) * megabyte}`,
      `${rlimit.fileSize} ${disk === 'full' ? 0 : settings.TENON_SANDBOX_DISK_MB * megabyte}`,
    ],
  };
}

/** Resolves once the folders are over the limit. Measuring takes at most a tenth of the time. */
export async function untilDiskIsFull(
  settings: Settings,
  folders: string[],
  signal: AbortSignal,
): Promise<void> {
  for (let tookMs = 0; ;) {
    await pause(Math.max(500, 10 * tookMs), signal);
    const started = performance.now();
    const sizes = await Promise.all(folders.map(diskUsage));
    if (sizes.reduce((sum, size) => sum + size) > settings.TENON_SANDBOX_DISK_MB * megabyte) return;
    tookMs = performance.now() - started;
  }
}

export function explain(
  { reason, code }: Verdict,
  settings: Settings,
  { timeoutMs }: Pick<Command, 'timeoutMs'>,
): string {
  const disk = `its files passed the limit of ${settings.TENON_SANDBOX_DISK_MB} MB`;
  return {
    exit: `Exit code ${code}${code === 128 + constants.signals.SIGXFSZ ? `: ${disk}` : ''}.`,
    stopped: 'The command was stopped.',
    time: `The command was stopped: it passed its time limit of ${timeoutMs} ms.`,
    memory: `The command was stopped: it passed the memory limit of ${settings.TENON_SANDBOX_MEMORY_MB} MB.`,
    processes: `The command was stopped: it passed the limit of ${settings.TENON_SANDBOX_PROCESSES} processes and threads.`,
    output: `The command was stopped: it passed the output limit of ${settings.TENON_SANDBOX_OUTPUT_MB} MB.`,
    disk: `The command was stopped: ${disk}.`,
    failed: 'The sandbox failed.',
  }[reason];
}
