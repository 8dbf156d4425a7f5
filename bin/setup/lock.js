import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { progress } from './progress.js';

/**
 * Waits until no other living process holds the file.
 * @param {string} file
 * @returns {() => void} what unlocks it
 */
export function lock(file) {
  for (let hasSaid = false; ;) {
    try {
      symlinkSync(String(process.pid), file);
      return () => rmSync(file, { force: true });
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') throw error;
    }
    const holder = livingHolder(file);
    if (holder) {
      if (!hasSaid) progress(`waiting for process ${holder}, which holds ${file}`);
      hasSaid = true;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250);
    } else rmSync(file, { force: true });
  }
}

/**
 * Never this process: in a restarted container, it has the pid of the one that left the lock.
 * @param {string} file
 * @returns {number | undefined}
 */
function livingHolder(file) {
  try {
    const pid = Number(readlinkSync(file));
    return pid !== process.pid && process.kill(pid, 0) ? pid : undefined;
  } catch {
    return undefined;
  }
}
