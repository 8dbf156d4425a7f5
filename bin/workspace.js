// What the npm scripts run.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { build, buildClient, buildConsole, buildPackage, root, tool, tsc } from './build.js';
import { installChromium } from './setup/chromium.js';
import { runAttached, underCurrentNode } from './setup/node.js';
import { runQuietly } from './setup/programs.js';

const [task = '', ...args] = process.argv.slice(2);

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

/** @type {Record<string, () => unknown>} */
const tasks = {
  build: buildPackage,
  prepare: buildPackage,
  client: buildClient,
  console: buildConsole,
  start: async () => {
    buildConsole();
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
    buildConsole();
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
