// `npm run test:cluster [-- --keep | --reuse] [vitest's arguments]`. See docs/kubernetes.md.
/* oxlint-disable @nx/enforce-module-boundaries -- the set-up scripts are no library */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { version } from '@tenon/runtime';
import { lock } from '../../../bin/setup/lock.js';
import { runAttached } from '../../../bin/setup/node.js';
import { cacheDir, runQuietly } from '../../../bin/setup/programs.js';
import { progress } from '../../../bin/setup/progress.js';
import { promtoolProgram } from '../../operations/promtool.ts';
import { helmProgram } from '../helm.ts';

const given = process.argv.slice(3);
const reuse = given.includes('--reuse');
const keep = reuse || given.includes('--keep');
const { TEST_CLUSTER: tool, KUBECONFIG } = process.env;

const tags = { service: `localhost/tenon:${version}`, tools: `localhost/tenon-tools:${version}` };
const vitest = [
  'node_modules/.bin/vitest',
  'run',
  '--config=e2e/cluster/installed/vitest.config.ts',
  ...given.filter((arg) => !['--keep', '--reuse'].includes(arg)),
];
const env = { ...process.env, TEST_REUSE: reuse ? '1' : '', TEST_KEEP: keep || tool ? '1' : '' };

async function inOwnCluster(cluster: string): Promise<number> {
  const step = (title: string, ...args: string[]): void => {
    progress(title);
    runQuietly(cluster, args);
  };
  // The machine has one such cluster.
  const unlock = lock(join(cacheDir, 'test-cluster.lock'));
  try {
    if (!reuse) {
      step('installing the cluster’s programs', 'install');
      runQuietly(cluster, ['down']);
      // `up` has a time limit, in which it loads all that was ever built. On a busy machine our images take longer,
      // so those of the last run are emptied, and the new ones go into the running cluster.
      const here = 'e2e/cluster/installed';
      for (const tag of Object.values(tags))
        runQuietly(cluster, ['build', tag, `${here}/placeholder.Dockerfile`, here]);
      step('starting the cluster', 'up');
      for (const [target, tag] of Object.entries(tags)) {
        const options = ['--build-arg=BASE=localhost/node:24', `--build-arg=TARGET=${target}`];
        step(`building ${tag}`, 'build', tag, 'docker/Dockerfile', '.', ...options);
      }
    }
    return await runAttached(cluster, ['exec', ...vitest], { env });
  } finally {
    if (!keep) spawnSync(cluster, ['down']);
    unlock();
  }
}

// Got here, since nothing can be downloaded inside the cluster's network.
helmProgram();
promtoolProgram();

if (tool) process.exitCode = await inOwnCluster(tool);
else if (KUBECONFIG) process.exitCode = await runAttached(process.execPath, vitest, { env });
else {
  progress(
    'Set KUBECONFIG to a cluster that may be installed into, or TEST_CLUSTER to a tool that makes one.',
  );
  process.exitCode = 2;
}
