import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { styleText } from 'node:util';
import { packageRoot, pause } from '@tenon/runtime';
import { Launched } from '@tenon/testing/launched';
import { providerKey, ScriptedProvider } from '@tenon/testing/provider/scripted-provider';
import getPort from 'get-port';
import { demoScript, requests } from './script.ts';

const home = mkdtempSync(join(tmpdir(), 'tenon-demo-'));
const hanging = Promise.withResolvers<void>();
const provider = await ScriptedProvider.start();
const variables = {
  TENON_HOME: home,
  TENON_PORT: process.env.TENON_PORT ?? String(await getPort({ host: '127.0.0.1', port: 7700 })),
  TENON_DRAIN_SECONDS: '0',
  DEMO_PROVIDER_URL: provider.serve(demoScript(hanging.resolve)).url,
  DEMO_PROVIDER_KEY: providerKey,
};
const [acme, globex] = [
  ['--context', 'acme'],
  ['--context', 'globex'],
];

/** A person needs a moment to read. */
async function heading(text: string): Promise<void> {
  if (process.stdout.isTTY) await pause(2000);
  console.log(`\n${styleText('bold', text)}`);
}

async function quietly(args: string[], expectedCode: number = 0): Promise<Launched> {
  const command = Launched.tenon(args, variables, { cwd: packageRoot, stdio: ['ignore', 'pipe', 'pipe'] });
  if ((await command.exited) !== expectedCode) throw new Error(`tenon ${args.join(' ')}\n${command.stderr}`);
  return command;
}

async function shown(args: string[], expectedCode?: number): Promise<void> {
  console.log(
    styleText('cyan', `$ tenon ${args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ')}`),
  );
  const { stdout, stderr } = await quietly(args, expectedCode);
  console.log((stderr + stdout).trimEnd().replaceAll(/^/gm, '  '));
}

async function read<Value>(...args: string[]): Promise<Value> {
  return JSON.parse((await quietly([...args, '--json'])).stdout) as Value;
}

async function tour(url: string): Promise<void> {
  await heading('1. Two tenants, from one file');
  await shown(['apply', '-f', 'e2e/demo/tenants.yaml']);
  for (const tenant of ['acme', 'globex']) {
    const { key } = await read<{ key: string }>('key', 'create', '--tenant', tenant, '--role', 'admin');
    await quietly(['context', 'set', tenant, '--url', url, '--key', key]);
  }
  const ann = [...acme, '--user', 'ann'];

  await heading('2. Memory, which the other tenant cannot reach');
  await shown([...ann, 'memory', 'add', 'Checkout uses the Postgres database orders-eu.']);
  await shown([...ann, 'run', requests.recall]);
  await shown([...globex, '--user', 'ann', 'run', requests.recall]);

  await heading('3. A command waits for approval');
  await shown([...ann, 'run', requests.act], 5);
  const [approval] = await read<Record<'id' | 'run_id' | 'session_id', string>[]>(...ann, 'approval', 'list');
  if (!approval) throw new Error('No approval is open.');
  await shown([...ann, 'approval', 'allow', approval.id]);
  await quietly([...ann, 'api', `/v1/runs/${approval.run_id}?wait=60`]);
  await shown([...ann, 'session', 'show', approval.session_id]);

  await heading('4. A worker is killed in mid-answer, and its run still finishes');
  const answered = shown([...ann, 'run', requests.explain]);
  await Promise.race([hanging.promise, answered]);
  const worker = Number(readFileSync(join(home, 'run/session.pid'), 'utf8'));
  console.log(
    styleText('red', `$ kill -9 ${worker}   # the session service; its lease takes about 10 s to run out`),
  );
  process.kill(worker, 'SIGKILL');
  await answered;

  await heading('5. Meanwhile, a schedule has been firing');
  await shown([...acme, 'schedule', 'pause', 'disk-check']);
  await shown([...acme, 'schedule', 'history', 'disk-check', '--limit', '5']);

  await heading('6. Every call was accounted for, at made-up prices');
  await shown([...acme, 'usage', '--by', 'user']);

  await heading('The console is open with this data. This link signs you in once:');
  console.log(`\n  ${(await quietly(['console', 'acme', '--as', 'ann'])).stdout}`);
  console.log(`In another terminal:  TENON_HOME=${home} node bin/tenon.js ${ann.join(' ')} chat --resume`);
  console.log('Ctrl-C ends the demo and deletes its data.');
}

console.log(
  `${styleText('bold', 'A tour of Tenon.')} The model is a script, so that this needs no key. All else is real.`,
);
console.log('Starting Postgres, Valkey, NATS and seven services…');
const tenon = Launched.tenon(['up', '--split'], variables, { stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => tenon.process.kill());
try {
  await tenon.untilPrinted('Tenon is ready');
  await tour(`http://127.0.0.1:${variables.TENON_PORT}`);
  await tenon.exited;
} catch (error) {
  // After Ctrl-C, the step that was under way fails.
  if (!tenon.process.killed) throw error;
} finally {
  await tenon.stop();
  provider.close();
  rmSync(home, { recursive: true, force: true });
}
