import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { joinPlane } from '@tenon/bus';
import { Egress } from '@tenon/egress';
import { Environment, SetupError } from '@tenon/runtime';
import { Sandbox } from '@tenon/sandbox';

/** Tries, from inside the sandbox, what a tenant's command must not be able to do in this pod. */
export async function probe(): Promise<void> {
  const environment = new Environment(process.env);
  const sandbox = new Sandbox(environment, new Egress(environment));
  const listener = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;

  const checks: [claim: string, script: string][] = [
    ['A command runs, and writes to its folder', 'echo text > file && test -s file'],
    ['It cannot read the pod’s token', '! cat "$0"'],
    ['It cannot read the service’s environment', `! grep -q TENON_ /proc/${process.pid}/environ`],
    ['It cannot open a connection', `! : 3<> /dev/tcp/127.0.0.1/${port}`],
  ];
  try {
    console.log(`The sandbox is ${await sandbox.backendName()}.`);
    for (const [claim, script] of checks) {
      const argv = ['bash', '-c', script, process.env.TENON_JOIN_TOKEN_FILE ?? ''];
      const { code } = await sandbox.run({ argv, timeoutMs: 60_000 }, () => {});
      console.log(`${code === 0 ? 'ok' : 'FAILED'}: ${claim}`);
      if (code !== 0) process.exitCode = 1;
    }
  } finally {
    listener.close();
    await sandbox.onModuleDestroy();
  }

  const patience = new AbortController();
  setTimeout(() => patience.abort(new SetupError('This pod could not join.')), 30_000).unref();
  const { variables, leave } = await joinPlane(environment, patience.signal);
  await leave();
  console.log(`ok: The pod joins as ${variables.TENON_PLANE}, and reaches NATS`);
}
