import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { delimiter, join } from 'node:path';
import { inspect } from 'node:util';
import { upInDocker } from './docker.js';
import { fromCondaForge, MissingProgram } from './programs.js';
import { progress } from './progress.js';

/**
 * Runs `main` under Node 24 or later: here, or by running this script again under one from conda-forge.
 * @param {() => Promise<void>} main
 * @param {boolean} [startsTenon] whether Docker can stand in for what is missing
 */
export async function underCurrentNode(main, startsTenon = process.argv[2] === 'up') {
  try {
    if (startsTenon && process.platform !== 'linux') {
      throw new MissingProgram(
        'Tenon runs on Linux, and elsewhere in Docker. Install that with:\n  brew install --cask docker',
      );
    }
    if (Number.parseInt(process.versions.node, 10) >= 24) return await main();
    const bin = fromCondaForge('node-24', 'Node 24', ['nodejs=24']);
    const env = { ...process.env, PATH: `${bin}${delimiter}${process.env.PATH}` };
    process.exit(
      await runAttached(join(bin, 'node'), process.argv.slice(1), { env, stdio: [0, 1, 2, 'ipc'] }),
    );
  } catch (error) {
    // By name: the bundle has its own copy of the class.
    const missing = error instanceof Error && error.constructor.name === MissingProgram.name;
    const compose = missing && startsTenon ? upInDocker() : undefined;
    if (compose) process.exit(await runAttached('docker', compose));
    progress(error instanceof Error && !(error instanceof TypeError) ? error.message : inspect(error));
    process.exit(1);
  }
}

/**
 * Runs a command in this terminal and passes on the signals that should end it.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 * @returns {Promise<number>} its exit code
 */
export function runAttached(command, args, options) {
  const child = spawn(command, args, { stdio: 'inherit', ...options });
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP']))
    process.on(signal, () => child.kill(signal));
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
  });
}
