import { globSync, readFileSync } from 'node:fs';

/** Empty once the process has gone. */
function readProc(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** A process and all that descend from it. */
export function familyOf(pid: number): number[] {
  const children = globSync(`/proc/${pid}/task/*/children`).flatMap(
    (path) => readProc(path).match(/\d+/g) ?? [],
  );
  return [pid, ...children.map(Number).flatMap(familyOf)];
}

/** User and system time, with that of the children that have ended. Linux counts it in hundredths of a second. */
export function cpuMs(pids: number[]): number {
  const ticks = pids.flatMap(
    (pid) => readProc(`/proc/${pid}/stat`).split(') ')[1]?.split(' ').slice(11, 15) ?? [],
  );
  return ticks.reduce((sum, each) => sum + Number(each) * 10, 0);
}

function megabytes(file: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readProc(file))?.[1] ?? 0) / 1024;
}

export function peakMegabytes(pid: number): number {
  return megabytes(`/proc/${pid}/status`, 'VmHWM');
}

/** Memory that processes share, as Postgres's do, is counted once. */
export function jointMegabytes(pids: number[]): number {
  return pids.reduce((sum, pid) => sum + megabytes(`/proc/${pid}/smaps_rollup`, 'Pss'), 0);
}

/** Returns what gives the share of the cores' time since now that a virtual machine's host has kept for others. */
export function watchSteal(): () => number {
  const read = (): { stolen: number; all: number } => {
    const ticks = readFileSync('/proc/stat', 'utf8').split(/\s+/, 9).slice(1).map(Number);
    return { stolen: ticks[7] ?? 0, all: ticks.reduce((sum, each) => sum + each) };
  };
  const before = read();
  return () => {
    const after = read();
    return (after.stolen - before.stolen) / (after.all - before.all);
  };
}
