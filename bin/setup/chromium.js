import { spawnSync } from 'node:child_process';
import { findOnPath, isRoot, progress, runQuietly } from './programs.js';

/** @returns {string | undefined} */
export function findChromium() {
  return (
    process.env.TENON_CHROMIUM ||
    ['chromium', 'chromium-browser', 'google-chrome'].map(findOnPath).find(Boolean)
  );
}

/** conda-forge has no Chromium, and Debian's needs root. Without one, the browser tests skip and say why. */
export function installChromium() {
  if (findChromium() || !isRoot || !findOnPath('apt-get')) return;
  progress('installing Chromium from Debian (once)');
  // One unreachable third-party source fails an update, and need not stop the install.
  spawnSync('apt-get', ['update'], { stdio: 'ignore' });
  runQuietly('apt-get', ['install', '--yes', '--no-install-recommends', 'chromium'], {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  });
}
