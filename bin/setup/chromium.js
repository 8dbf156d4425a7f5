import { spawnSync } from 'node:child_process';
import { findOnPath, isRoot, runQuietly } from './programs.js';
import { progress } from './progress.js';

/**
 * The headless shell comes first: it is the same engine, and opens a page for less than half the CPU.
 * @returns {string | undefined}
 */
export function findChromium() {
  return (
    process.env.TENON_CHROMIUM ||
    ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'].map(findOnPath).find(Boolean)
  );
}

/** conda-forge has no Chromium, and Debian's needs root. Without one, the browser tests skip and say why. */
export function installChromium() {
  if (findChromium() || !isRoot || !findOnPath('apt-get')) return;
  progress('installing Chromium from Debian (once)');
  // One unreachable third-party source fails an update, and need not stop the install.
  spawnSync('apt-get', ['update'], { stdio: 'ignore' });
  // The browser preset of MCP servers runs the full one.
  const packages = ['chromium', 'chromium-headless-shell'];
  runQuietly('apt-get', ['install', '--yes', '--no-install-recommends', ...packages], {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  });
}
