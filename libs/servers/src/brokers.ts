import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createAuthority } from '@tenon/bus';
import { randomToken } from '@tenon/runtime';
import { freePort } from './free-port.ts';
import { natsProgram, valkeyProgram } from './programs.ts';
import type { Supervisor } from './supervisor.ts';

// Neither server stores anything, so each launch makes up new ports and credentials.

export async function startValkey(supervisor: Supervisor): Promise<string> {
  const password = randomToken();
  const port = await launch(supervisor, 'valkey', valkeyProgram(), [], (free) =>
    [
      `bind 127.0.0.1`,
      `port ${free}`,
      `requirepass ${password}`,
      'save ""',
      'maxmemory-policy noeviction',
    ].join('\n'),
  );
  return `redis://:${password}@127.0.0.1:${port}`;
}

export async function startNats(supervisor: Supervisor): Promise<{ url: string; accountSeed: string }> {
  const { accountSeed, serverConfig } = await createAuthority();
  const port = await launch(
    supervisor,
    'nats',
    natsProgram(),
    ['--config'],
    (free) => `listen: 127.0.0.1:${free}\n${serverConfig}`,
  );
  return { url: `nats://127.0.0.1:${port}`, accountSeed };
}

/** Passwords go in a file, since any user can read a command line. */
async function launch(
  supervisor: Supervisor,
  name: string,
  command: string,
  args: string[],
  config: (port: number) => string,
): Promise<number> {
  const port = await freePort();
  const file = join(supervisor.home, 'run', `${name}.conf`);
  writeFileSync(file, `${config(port)}\n`, { mode: 0o600 });
  supervisor.start({ name, command, args: [...args, file] });
  await supervisor.untilReady(name, async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect').finally(() => socket.destroy());
  });
  return port;
}
