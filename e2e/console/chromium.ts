import { join } from 'node:path';
import { packageRoot } from '@tenon/runtime';
import { runQuietly } from '@tenon/servers';
import { type Browser, chromium } from 'playwright-core';
// oxlint-disable-next-line @nx/enforce-module-boundaries
import { findChromium } from '../../bin/setup/chromium.js';

export { findChromium };

export const withoutChromium =
  'Chromium is not on PATH, and only root can install it. Run "sudo apt-get install chromium chromium-headless-shell", or set TENON_CHROMIUM.';

/** Builds the console if it is stale, and starts a Chromium that calls nobody by itself. */
export async function launchChromium(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(withoutChromium);
  runQuietly(process.execPath, [join(packageRoot, 'bin/workspace.js'), 'console']);
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
    ],
  });
}
