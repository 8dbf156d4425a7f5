// What the npm scripts run. Each task first does the set-up that a fresh clone lacks, and skips what is done.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installChromium } from './setup/chromium.js';
import { runAttached, underCurrentNode } from './setup/node.js';
import { lock, progress, runQuietly } from './setup/programs.js';

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const [task = '', ...args] = process.argv.slice(2);

/** @param {string} name */
const tool = (name) => join(root, 'node_modules/.bin', name);
const tsc = join(root, 'node_modules/@typescript/native/bin/tsc');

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
  if (fs.existsSync(path) && fs.readFileSync(path, 'utf8') === digest) return;
  progress(title);
  step();
  fs.writeFileSync(path, digest);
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

function build() {
  const unlock = lock(join(root, '.build.lock'));
  try {
    install();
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
  } finally {
    unlock();
  }
}

/**
 * What only some tasks need, and the others should not pay for.
 * @param {Parameters<typeof unlessDone>} step
 */
function buildPart(...step) {
  const unlock = lock(join(root, '.build.lock'));
  try {
    unlessDone(...step);
  } finally {
    unlock();
  }
}

const clientInputs = ['package-lock.json', 'libs/{client,contracts}/src/**/*.ts'];

async function buildConsole() {
  const inputs = [...clientInputs, 'services/console/{index.html,*.ts,src/**/*.*}'];
  // Under a test runner NODE_ENV says "test", which would give React's development build.
  const env = { ...process.env, NODE_ENV: 'production' };
  buildPart('building the console', 'services/console/dist/.built', inputs, () =>
    runQuietly(tool('vite'), ['build', 'services/console'], { cwd: root, env }),
  );
}

/** The package's export `tenon/client`, with its typings. */
async function buildClient() {
  buildPart(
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

async function buildPackage() {
  await buildConsole();
  await buildClient();
}

/** Each example of docs/extending.md becomes a file under .examples, which tsconfig.source.json lays over the source. */
function writeExamples() {
  const folder = join(root, '.examples');
  fs.rmSync(folder, { recursive: true, force: true });
  const page = fs.readFileSync(join(root, 'docs/extending.md'), 'utf8');
  for (const [, path = '', code = ''] of page.matchAll(/^```ts\n\/\/ (\S+)\n(.*?)^```/gms)) {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), code);
  }
}

/**
 * @param {string} command
 * @param {string[]} commandArgs
 */
async function run(command, commandArgs) {
  const code = await runAttached(command, commandArgs, { cwd: root });
  if (code !== 0) process.exit(code);
}

/** They drive a browser or other makers' programs, or start and kill installations. That is half of all the time. */
const longTests = () =>
  fs.globSync(
    [
      'e2e/{console,demo,launcher,operations}/*.test.ts',
      'e2e/*/{crashes,installation,ledger,replicas,takeover}.test.ts',
      'e2e/mcp/{conformance,servers}.test.ts',
    ],
    { cwd: root },
  );

/** @param {string[]} selection */
function test(selection) {
  installChromium();
  return run(tool('vitest'), ['run', ...selection]);
}

/** @type {Record<string, () => Promise<unknown>>} */
const tasks = {
  build: buildPackage,
  prepare: buildPackage,
  client: buildClient,
  console: buildConsole,
  start: async () => {
    await buildConsole();
    process.argv.splice(2, 1, 'up');
    return import('./tenon.js');
  },
  test: () => test(args.length > 0 ? args : longTests().map((file) => `--exclude=${file}`)),
  'test:long': () => test(args.length > 0 ? args : longTests()),
  'test:install': () => run(tool('vitest'), ['run', '--config', 'e2e/install/vitest.config.ts', ...args]),
  'test:faults': () => run(tool('vitest'), ['run', '--config', 'e2e/faults/storm/vitest.config.ts', ...args]),
  'test:cluster': async () => {
    const { runnerImport } = await import('vite');
    await runnerImport(join(root, 'e2e/cluster/installed/run.ts'), { resolve: { tsconfigPaths: true } });
  },
  demo: async () => {
    await buildConsole();
    const { runnerImport } = await import('vite');
    await runnerImport(join(root, 'e2e/demo/tour.ts'), { resolve: { tsconfigPaths: true } });
  },
  bench: async () => {
    installChromium();
    runQuietly(tool('rolldown'), ['--config', 'e2e/bench/rolldown.config.ts'], { cwd: root });
    const all = fs.readdirSync(join(root, 'e2e/bench/suites')).map((file) => file.replace(/\.ts$/, ''));
    // The soak takes twenty minutes, so it runs only by name.
    for (const suite of args.length > 0 ? args : all.filter((name) => name !== 'soak'))
      await run(process.execPath, [`.bench/${suite}.js`]);
  },
  format: () => run(tool('oxfmt'), args),
  lint: async () => {
    // The boundary rule reads Nx's cached project graph, and is silent without one.
    runQuietly(tool('nx'), ['show', 'projects'], { cwd: root });
    await run(tool('oxlint'), ['--type-aware', '--deny-warnings', ...args]);
    if (args.length === 0) await run(tool('knip'), ['--no-progress']);
  },
  // The console is a project of its own, so that the browser's globals and Node's stay apart.
  typecheck: async () => {
    writeExamples();
    for (const project of ['tsconfig.source.json', 'services/console'])
      await run(tsc, ['--project', project]);
  },
};

// npm does not pass on a kill -9, which would leave Tenon running with nothing attached to it.
const npm = process.ppid;
if (task === 'start' || task === 'demo')
  setInterval(() => process.ppid === npm || process.kill(process.pid, 'SIGTERM'), 500).unref();

await underCurrentNode(async () => {
  build();
  await tasks[task]?.();
}, task === 'start');
process.channel?.unref();
