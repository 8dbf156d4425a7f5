// Installs and builds what a fresh clone lacks, and skips what is done.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { lock } from './setup/lock.js';
import { runQuietly } from './setup/programs.js';
import { progress } from './setup/progress.js';

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

/** @param {string} name */
export const tool = (name) => join(root, 'node_modules/.bin', name);
export const tsc = join(root, 'node_modules/@typescript/native/bin/tsc');

/**
 * Does a step unless its inputs are as they were the last time.
 * @param {string} title
 * @param {string} stamp a file that the step's own output folder takes with it
 * @param {string[]} inputs
 * @param {() => void} step
 */
function unlessDone(title, stamp, inputs, step) {
  const hash = createHash('sha256');
  for (const file of fs.globSync(inputs, { cwd: root, exclude: ['**/*.test.ts'] }).toSorted()) {
    hash.update(file).update(fs.readFileSync(join(root, file)));
  }
  const digest = hash.digest('hex');
  const path = join(root, stamp);
  locked(() => {
    if (fs.existsSync(path) && fs.readFileSync(path, 'utf8') === digest) return;
    progress(title);
    step();
    fs.writeFileSync(path, digest);
  });
}

function install() {
  if (matchesLockfile()) return;
  progress('installing dependencies (about a minute)');
  // A global install from git passes its own settings down to this npm.
  const inherited = /^npm_config_(global|prefix|location|omit|dry_run)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  runQuietly('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], {
    cwd: root,
    env,
  });
}

/** Goes by npm's own record, which it writes once an install is complete. */
function matchesLockfile() {
  const record = join(root, 'node_modules/.package-lock.json');
  if (!fs.existsSync(record)) return false;
  /** @type {(file: string) => Record<string, { version?: string, optional?: boolean }>} */
  const packagesOf = (file) => JSON.parse(fs.readFileSync(file, 'utf8')).packages;
  const installed = packagesOf(record);
  return Object.entries(packagesOf(join(root, 'package-lock.json'))).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

/** @param {() => void} work */
function locked(work) {
  const unlock = lock(join(root, '.build.lock'));
  try {
    work();
  } finally {
    unlock();
  }
}

/** What every task needs. The console and the client are built apart, so that the others do not pay for them. */
export function build() {
  locked(install);
  // The schema engine is a separate download, and generating does not use it.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: '/bin/false', CHECKPOINT_DISABLE: '1' };
  unlessDone(
    'generating the database client',
    'libs/database/src/generated/.generated',
    ['package-lock.json', 'prisma/schema/*'],
    () => runQuietly(tool('prisma'), ['generate'], { cwd: root, env }),
  );
  unlessDone(
    'building',
    'dist/.built',
    [
      'libs/*/src/**/*.ts',
      'services/!(console)/src/**/*.{ts,tsx}',
      'bin/setup/*',
      'rolldown.config.ts',
      'package-lock.json',
    ],
    () => runQuietly(tool('rolldown'), ['--config'], { cwd: root }),
  );
}

const clientInputs = ['package-lock.json', 'libs/{client,contracts}/src/**/*.ts'];

export function buildConsole() {
  const inputs = [...clientInputs, 'services/console/{index.html,*.ts,src/**/*.*}'];
  // Under a test runner NODE_ENV says "test", which would give React's development build.
  const env = { ...process.env, NODE_ENV: 'production' };
  unlessDone('building the console', 'services/console/dist/.built', inputs, () =>
    runQuietly(tool('vite'), ['build', 'services/console'], { cwd: root, env }),
  );
}

/** The package's export `tenon/client`, with its typings. */
export function buildClient() {
  unlessDone(
    'building the client',
    'libs/client/dist/.built',
    [...clientInputs, 'libs/client/*.{ts,json}'],
    () => {
      runQuietly(tool('rolldown'), ['--config', 'libs/client/rolldown.config.ts'], { cwd: root });
      runQuietly(tsc, ['--project', 'libs/client/tsconfig.package.json'], { cwd: root });
      // The compiler leaves the workspace's own package names in what it writes.
      for (const file of fs.globSync(join(root, 'libs/client/dist/types/client/src/*')))
        fs.writeFileSync(
          file,
          fs.readFileSync(file, 'utf8').replaceAll('@tenon/contracts', '../../contracts/src/index.ts'),
        );
    },
  );
}

export function buildPackage() {
  buildConsole();
  buildClient();
}
