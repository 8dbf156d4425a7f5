import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';

/** A command that lasts ten minutes, and that no other test runs. */
export function uniqueSleep(): string {
  return `sleep 600.${randomInt(1e9)}`;
}

/** The ids of the processes that have exactly this command line. */
export function processesWith(commandLine: string): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `${commandLine.replaceAll(' ', '\0')}\0`;
      } catch {
        return false;
      }
    });
}
