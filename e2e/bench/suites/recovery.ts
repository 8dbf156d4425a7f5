import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSession } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { fullAnswer } from '../answer.ts';
import { report } from '../measure.ts';
import { Stage } from '../stage.ts';

await using stage = await Stage.open('Recovery from kill -9 in mid-answer, with `tenon up --split`', {}, [
  '--split',
]);
const client = await stage.tenant('bench');

for (const name of ['session', 'model-router', 'gateway', 'nats', 'valkey']) {
  const { id } = await client.call(createSession);
  let killedAt = 0;
  let output = '';
  for await (const event of client.run(id, { input: '[pace 10]' })) {
    if (event.type === 'run.completed') output = event.data.output;
    if (event.type !== 'message.delta' || killedAt) continue;
    process.kill(Number(readFileSync(join(stage.home, 'run', `${name}.pid`), 'utf8')), 'SIGKILL');
    killedAt = performance.now();
  }
  if (output !== fullAnswer) throw new Error(`The run did not survive the loss of ${name}.`);
  report(`from killing ${name} to the end of the run`, { seconds: (performance.now() - killedAt) / 1000 });
  await pause(2000);
}
