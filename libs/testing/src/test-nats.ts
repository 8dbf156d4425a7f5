import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pause } from '@tenon/runtime';
import { natsProgram, startNats, Supervisor } from '@tenon/servers';

export interface TestNats {
  url: string;
  accountSeed: string;
  /** Takes the server down for a while. */
  interrupt(ms: number): Promise<void>;
  stop(): Promise<void>;
}

export async function startTestNats(): Promise<TestNats> {
  const supervisor = new Supervisor(mkdtempSync(join(tmpdir(), 'tenon-nats-')));
  return {
    ...(await startNats(supervisor)),
    async interrupt(ms) {
      await supervisor.stop();
      await pause(ms);
      supervisor.start({
        name: 'nats',
        command: natsProgram(),
        args: ['--config', join(supervisor.home, 'run/nats.conf')],
      });
    },
    async stop() {
      await supervisor.stop();
      rmSync(supervisor.home, { recursive: true });
    },
  };
}
